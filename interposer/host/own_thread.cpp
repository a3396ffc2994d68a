#include "interposer/host/own_thread.hpp"

#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <span>

#include "formats/folder/raw_calls.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

constexpr const char* thread_name = "mpiwhy";

std::size_t stack_bytes = 256 << 10;

}  // namespace

// The C library takes the application's thread-local variables out of every thread's stack.
void OwnThread::size_stacks() {
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void*) {
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type == PT_TLS) stack_bytes += segment.p_memsz + segment.p_align;
        }
        return 0;
      },
      nullptr);
}

bool OwnThread::is_ours(const std::string& task) {
  return to_number(base_name(task)) != getpid() && read_file(task + "/comm") == thread_name;
}

bool OwnThread::start(std::function<void()> body) {
  body_ = std::move(body);
  const auto run = [](void* self) -> void* {
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &glibcs_signal_bit, nullptr, sizeof glibcs_signal_bit);
    pthread_setname_np(pthread_self(), thread_name);
    try {
      static_cast<OwnThread*>(self)->body_();
    } catch (const std::exception&) {
    }
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  const Undisturbed inherited_by_the_thread;
  const int error = pthread_create(&thread_, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  errno = error;
  return error == 0;
}

void OwnThread::join_within(int seconds) const {
  const timespec deadline{std::time(nullptr) + seconds, 0};
  pthread_timedjoin_np(thread_, nullptr, &deadline);
}

bool leave_the_applications_descriptors() {
  constexpr long close_range_call = 436;  // from Linux 5.9
  constexpr unsigned unshare_first = 2;
  if (const Permit allowed = permit(ability::close_range);
      allowed && syscall(close_range_call, 0U, ~0U, unshare_first) == 0)
    return true;
  errno = EPERM;
  if (const Permit allowed = permit(ability::unshare); !allowed || unshare(CLONE_FILES) != 0) return false;
  for (const std::string& copy : list_folder("/proc/thread-self/fd"))
    formats::folder::raw::close(static_cast<int>(to_number(copy)));
  return true;
}

}  // namespace mpiwhy::interposer
