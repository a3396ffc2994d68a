#include "interposer/storage/writer_thread.hpp"

#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "formats/folder/layout.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/system.hpp"
#include "interposer/storage/journal_file.hpp"

namespace mpiwhy::interposer {
namespace {

constexpr std::int64_t save_interval_ns = 100'000'000;
constexpr int saves_per_idle_save = 10;
// Writing a full ring to the page cache takes less. Any more, past the task's CPU time, was spent waiting for
// a core.
constexpr std::int64_t most_work_ns = 500'000;

// Not std::atomic::wait, which has no time limit and yields the CPU first.
void sleep_while(const void* word, std::uint32_t value, const timespec* longest) {
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, longest);
}
void wake(const void* word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1); }

std::int64_t now_ns() { return read_nanoseconds(CLOCK_MONOTONIC); }

[[gnu::noinline]] std::int64_t sleeps_of_this_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace

bool WriterThread::start() {
  stopped_ = false;
  if (!thread_.start([this] { serve(); })) return false;
  if (run(leave_the_applications_descriptors)) return true;
  const KeepErrno cause;
  stop();
  return false;
}

void WriterThread::enrol(Request& request) {
  const Undisturbed undisturbed;
  request.is_enrolled_ = true;
  request.next_ = requests_;
  while (!requests_.compare_exchange_weak(request.next_, &request)) {
  }
}

void WriterThread::withdraw(Request& request) {
  request.is_enrolled_ = false;
  Request* before = &request;
  if (requests_.compare_exchange_strong(before, request.next_)) return;
  while (before->next_ != &request) before = before->next_;
  before->next_ = request.next_;
}

bool WriterThread::prepare(Request& request, std::function<bool()> task) {
  errno = ETIMEDOUT;
  if (stalled_ || stopped_ || request.state_ == Request::open) return false;
  if (!request.is_enrolled_) enrol(request);
  request.task_ = std::move(task);
  request.posted_ns_ = now_ns();
  request.slept_before_ns_ = slept_ns_;
  request.sleeps_before_ = sleeps_of_this_thread();
  request.state_ = Request::prepared;
  return true;
}

bool WriterThread::await(Request& request, Delay& delay) {
  constexpr std::int64_t nap_ns = 100'000'000;
  constexpr timespec nap{0, nap_ns};
  Request::State not_yet_handed_over = Request::prepared;
  request.state_.compare_exchange_strong(not_yet_handed_over, Request::open);
  ++posts_;
  wake(&posts_);
  // No nap counts for more than its length, as the job may have been suspended meanwhile.
  for (std::int64_t left_ns = formats::folder::patience_s * 1'000'000'000L;
       (request.is_patient ? !stalled_ : left_ns > 0) && request.state_ == Request::open && !stopped_;) {
    const std::int64_t before_ns = now_ns();
    sleep_while(&request.state_, Request::open, &nap);
    left_ns -= std::min(now_ns() - before_ns, nap_ns);
  }
  const bool answered = request.state_ == Request::answered;
  if (!answered) stalled_ = true;
  const std::int64_t took_ns = (answered ? request.finished_ns_ : now_ns()) - request.posted_ns_;
  const std::int64_t storage_ns =
      answered ? std::min(took_ns, slept_ns_ - request.slept_before_ns_) : took_ns;
  const std::int64_t working_ns =
      std::min(took_ns - storage_ns, std::max(most_work_ns, answered ? request.cpu_ns_ : 0));
  delay.storage_ns += storage_ns;
  delay.working_ns += working_ns;
  delay.queued_ns += took_ns - storage_ns - working_ns;
  delay.sleeps += sleeps_of_this_thread() - request.sleeps_before_;
  errno = answered ? request.error_ : ETIMEDOUT;
  return errno == 0;
}

bool WriterThread::run(std::function<bool()> task) {
  const Undisturbed undisturbed;
  Delay outside_the_timeline;
  return prepare(own_request_, std::move(task)) && await(own_request_, outside_the_timeline);
}

bool WriterThread::stop() {
  const auto close_all = [this] {
    while (!journals_.empty()) close(*journals_.back());
    return stopping_ = true;
  };
  if (!run(close_all)) return false;
  thread_.join();
  return true;
}

void WriterThread::close(JournalFile& journal) {
  std::erase(journals_, &journal);
  journal.close();
}

void WriterThread::save_all(bool even_if_idle) {
  for (JournalFile* journal : journals_) journal->save(even_if_idle);
}

template <class Step>
void WriterThread::timing_sleep(Step step) {
  const std::int64_t sleeps_before = sleeps_of_this_thread();
  const std::int64_t began_ns = now_ns();
  step();
  const std::int64_t took_ns = now_ns() - began_ns;
  stalled_ = false;
  if (took_ns > most_work_ns && sleeps_of_this_thread() > sleeps_before) slept_ns_ += took_ns;
}

void WriterThread::answer_requests() {
  for (Request* next = requests_; next;) {
    Request& request = *std::exchange(next, next->next_);
    if (request.state_ != Request::open) continue;
    request.error_ = ESHUTDOWN;
    const std::int64_t cpu_before_ns = read_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    timing_sleep([&] {
      try {
        if (!stopping_) request.error_ = request.task_() ? 0 : errno != 0 ? errno : EIO;
      } catch (const std::exception&) {
        request.error_ = ENOMEM;
      }
    });
    request.task_ = nullptr;  // so that an interrupted `prepare` has nothing to free twice
    request.cpu_ns_ = read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    request.finished_ns_ = now_ns();
    request.state_ = Request::answered;
    wake(&request.state_);
  }
}

void WriterThread::serve() {
  constexpr timespec save_interval{0, save_interval_ns};
  std::int64_t next_save_ns = 0;
  for (int saves = 0;;) {
    const std::uint32_t posts = posts_;
    answer_requests();
    if (stopping_) break;
    const bool copies = !std::ranges::all_of(journals_, &JournalFile::is_mapped);
    if (copies && now_ns() >= next_save_ns) {
      timing_sleep([&] { save_all(++saves % saves_per_idle_save == 0); });
      next_save_ns = now_ns() + save_interval_ns;
    }
    sleep_while(&posts_, posts, copies ? &save_interval : nullptr);
  }
  stopped_ = true;
}

}  // namespace mpiwhy::interposer
