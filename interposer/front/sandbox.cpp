#include "interposer/front/sandbox.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "interposer/front/filter.hpp"

namespace mpiwhy::interposer::sandbox {
namespace {

struct Need {
  Abilities abilities;
  SystemCall call;
};

// Not a recording's abilities, as only this library uses them.
constexpr Abilities messages = ability::all + 1, notes = 2 * messages, checked_messages = 4 * messages;
constexpr long clone3_call = 435, close_range_call = 436, quotactl_fd_call = 443;
#ifdef __aarch64__
constexpr long rseq_call = 293;
#else
constexpr long rseq_call = 334;
#endif

// Every system call that the recorder makes, by itself or through the C library. A test forbids each one
// that strace sees.
using namespace ability;  // NOLINT(google-build-using-namespace)
constexpr Need needs[] = {
    {messages | journals, {SYS_write}},
    {notes | journals, {SYS_close}},
    {messages | journals, {SYS_fstat}},
    {checked_messages | journals, {SYS_ppoll, {-1, 1}}},
    {checked_messages | notes | journals, {SYS_prlimit64}},
    {notes | journals, {SYS_readlinkat}},
    {notes | journals, {SYS_openat, {AT_FDCWD, 0, O_WRONLY | O_APPEND | O_CLOEXEC}}},
    {journals, {SYS_openat, {AT_FDCWD, 0, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC}}},
    {journals, {SYS_clock_gettime}},
    {journals, {SYS_clock_nanosleep}},
    {journals, {SYS_clone, {CLONE_VM | CLONE_THREAD}}},
    {journals, {clone3_call}},
    {journals, {SYS_fchmod}},
    {journals, {SYS_fcntl, {-1, F_SETLK}}},
    {journals, {SYS_fstatfs}},
    {journals, {SYS_ftruncate}},
    {journals, {SYS_futex, {0, FUTEX_WAKE_PRIVATE}}},
    {journals, {SYS_getcpu}},
    {journals, {SYS_getcwd}},
    {journals, {SYS_getdents64}},
    {journals, {SYS_getegid}},
    {journals, {SYS_geteuid}},
    {journals, {SYS_getpid}},
    {journals, {SYS_getppid}},
    {journals, {SYS_getrusage}},
    {journals, {SYS_gettid}},
    {journals, {SYS_madvise}},
    {journals, {SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1}}},
    {journals, {SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_SHARED, -1}}},
    {journals, {SYS_mprotect}},
    {journals, {SYS_munmap}},
    {messages | journals, {SYS_newfstatat}},
    {journals, {SYS_prctl, {PR_SET_NAME}}},
    {journals, {SYS_pread64}},
    {journals, {SYS_pwrite64}},
    {journals, {SYS_read}},
    {journals, {rseq_call}},
    {journals, {SYS_rt_sigaction}},
    {journals, {SYS_rt_sigprocmask}},
    {journals, {SYS_sched_getaffinity}},
    {journals, {SYS_sched_yield}},
    {journals, {SYS_set_robust_list}},
    {journals, {SYS_sigaltstack}},
    {journals, {SYS_sysinfo}},
    {journals, {SYS_uname}},
#ifdef __x86_64__
    {journals, {SYS_access}},
    {journals, {SYS_mkdir}},
    {journals, {SYS_readlink}},
    {journals, {SYS_rename}},
    {journals, {SYS_rmdir}},
    {journals, {SYS_stat}},
    {journals, {SYS_unlink}},
    {processes, {SYS_dup2}},
#else
    {journals, {SYS_faccessat}},
    {journals, {SYS_mkdirat}},
    {journals, {SYS_renameat}},
    {journals, {SYS_unlinkat}},
    {processes, {SYS_dup3}},
#endif
    {perf, {SYS_perf_event_open}},
    {timers, {SYS_rt_sigreturn}},
    {timers, {SYS_timer_create}},
    {timers, {SYS_timer_delete}},
    {timers, {SYS_timer_settime}},
    {reading_memory | timers, {SYS_process_vm_readv}},
    {sockets, {SYS_getpeername}},
    {sockets, {SYS_getsockname}},
    {sockets, {SYS_getsockopt}},
    {sockets, {SYS_socket, {AF_UNIX, -1}}},
    {sockets | quotas | perf, {SYS_ioctl}},
    {file_sizes, {SYS_statx}},
    {quotas, {SYS_quotactl}},
    {quotas, {quotactl_fd_call}},
    {processes, {SYS_clone, {CLONE_SIGHAND}}},
    {processes, {SYS_execve}},
    {processes, {SYS_pipe2}},
    {processes, {SYS_prctl, {PR_GET_CHILD_SUBREAPER}}},
    {processes, {SYS_wait4}},
    {ability::close_range, {close_range_call}},
    {ability::unshare, {SYS_unshare, {CLONE_FILES}}},
};

constexpr const char* warning_name = "MPIWHY_SANDBOXED";
char warning[] = "MPIWHY_SANDBOXED=untraced", strong_warning[] = "MPIWHY_SANDBOXED=silent";
std::atomic<int> filters_known = 0, filters_inherited = 0;  // the latter until they are tried

// Of the calling thread. Before Linux 5.9, any number of them counts as one.
int filters_in_force() {
  static char status[16384];
  const long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
  if (file < 0) return syscall(SYS_prctl, PR_GET_SECCOMP) > 0 ? 1 : 0;
  const long bytes = syscall(SYS_read, file, status, sizeof status - 1);
  syscall(SYS_close, file);
  status[bytes > 0 ? bytes : 0] = '\0';
  constexpr char label[] = "\nSeccomp_filters:\t";
  const char* digit = std::strstr(status, label);
  if (!digit) return std::strstr(status, "\nSeccomp:\t2") ? 1 : 0;
  int count = 0;
  for (digit += sizeof label - 1; *digit >= '0' && *digit <= '9'; ++digit) count = 10 * count + *digit - '0';
  return count;
}

// That call cannot be made with arguments that merely fail.
void return_from_a_signal() {
  const std::uint64_t only_ours = std::uint64_t{1} << (SIGURG - 1);
  std::signal(SIGURG, [](int) {});
  syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &only_ours, nullptr, sizeof only_ours);
  syscall(SYS_kill, syscall(SYS_getpid), SIGURG);
}

[[noreturn]] void try_needs(std::atomic<std::size_t>& next) {
  // With this limit its death leaves no core file, and starts no program that collects them.
  const rlimit one_byte{1, 1};
  syscall(SYS_prlimit64, 0, RLIMIT_CORE, &one_byte, nullptr);
  for (; next < std::size(needs); ++next) {
    const auto [number, words] = needs[next].call;
    if (number == SYS_rt_sigreturn)
      return_from_a_signal();
    else
      syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  }
  _exit(0);
}

// The child sends no signal when it ends, and the application's wait() does not see it.
Abilities lost_in_trials() {
  void* shared =
      mmap(nullptr, sizeof(std::size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return ability::all;
  auto& next = *static_cast<std::atomic<std::size_t>*>(shared);
  std::uint64_t every_signal = ~std::uint64_t{0}, blocked_before = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &every_signal, &blocked_before, sizeof every_signal);
  Abilities lost = 0;
  for (; next < std::size(needs) && (lost & messages) == 0; ++next) {
    const long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) try_needs(next);
    if (child < 0) {
      lost |= ability::all;
      break;
    }
    while (syscall(SYS_wait4, child, nullptr, __WALL, nullptr) < 0 && errno == EINTR) {
    }
    if (next < std::size(needs)) lost |= needs[next].abilities;
  }
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked_before, nullptr, sizeof blocked_before);
  munmap(shared, sizeof(std::size_t));
  return lost;
}

}  // namespace

void note_the_start() {
  if (const char* value = std::getenv(warning_name))
    state.forbidden |=
        ability::all | notes | (std::strcmp(value, "silent") == 0 ? messages : checked_messages);
  else
    filters_known += filters_inherited = filters_in_force();
}

bool allows_messages() { return (state.forbidden & messages) == 0; }
bool allows_checks_before_messages() { return (state.forbidden & checked_messages) == 0; }
bool allows_notes() { return (state.forbidden & (messages | notes)) == 0; }

Abilities lost_to(const sock_fprog* filter) {
  Abilities lost = 0;
  for (const Need& need : needs) {
    if (!filter || is_deadly(need.call, *filter)) lost |= need.abilities;
  }
  return lost;
}

void forbid(Abilities lost) {
  constexpr int most_naps = 1000;  // a forked child inherits the permits, but not their threads
  constexpr timespec nap{0, 1'000'000};
  const Abilities before = state.forbidden.fetch_or(lost);
  for (int naps = 0; (before & journals) == 0 && state.permits > 0 && naps < most_naps; ++naps)
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &nap, nullptr);
}

void count_filter() { ++filters_known; }

void warn_later_programs() {
  if ((state.forbidden & (processes | journals)) != 0) putenv(allows_messages() ? warning : strong_warning);
}

bool has_inherited_filters() { return filters_inherited > 0; }

void try_inherited_filters() {
  if ((state.forbidden & journals) != 0 || filters_inherited.exchange(0) == 0) return;
  state.forbidden |= (state.forbidden & processes) != 0 ? ability::all : lost_in_trials();
}

static bool has_unseen_filters() {
  return (state.forbidden & journals) == 0 && filters_in_force() > filters_known;
}

void give_up_for_unseen_filters() {
  if (has_unseen_filters()) state.forbidden |= ability::all | notes | checked_messages;
}

void beware_of_unseen_filters() {
  if (has_unseen_filters()) forbid(ability::all & ~journals);
}

}  // namespace mpiwhy::interposer::sandbox
