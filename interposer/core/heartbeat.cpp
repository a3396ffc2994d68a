#include "interposer/core/heartbeat.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "interposer/core/clock.hpp"

namespace mpiwhy::interposer {
namespace {

// Gives the calling thread an empty table of descriptors, so that its open() cannot take a number that the
// application expects to get. Needs Linux 5.9.
bool leave_the_applications_descriptors() {
  constexpr long close_range_call = 436;
  constexpr unsigned unshare_first = 2;
  return syscall(close_range_call, 0U, ~0U, unshare_first) == 0;
}

}  // namespace

Heartbeat::Heartbeat(journal::Process& process) : process_(process) {
  process_.survey.replace(surveyor_.findings());
  // The thread inherits this mask, and so never takes a signal that was meant for the application.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const std::scoped_lock lock(mutex_);
  const auto start = [](void* self) -> void* {
    try {
      static_cast<Heartbeat*>(self)->run();
    } catch (const std::exception&) {  // out of memory: the header keeps its last values
    }
    return nullptr;
  };
  running_ = pthread_create(&thread_, nullptr, start, this) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Heartbeat::run() {
  using namespace std::chrono_literals;
  pthread_setname_np(pthread_self(), "mpiwhy");
  const bool may_open_files = leave_the_applications_descriptors();
  std::chrono::milliseconds age = 0ms;
  std::chrono::milliseconds next_survey = 250ms;
  for (;;) {
    const auto pause = std::clamp<std::chrono::milliseconds>(age / 20, 50ms, 1s);
    {
      std::unique_lock lock(mutex_);
      if (finishing_.wait_for(lock, pause, [&] { return !running_; })) return;
    }
    beat();
    age += pause;
    if (age < next_survey) continue;
    next_survey = age + std::min<std::chrono::milliseconds>(2 * age, 60s);
    surveyor_.look_at_affinity();
    if (may_open_files) surveyor_.look_at_proc();
    process_.survey.replace(surveyor_.findings());
  }
}

void Heartbeat::beat() {
  // Never waits: MPI_Abort and exit() come here, perhaps from a signal handler.
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
    process_.last_reading.replace(Clock::reading());
}

void Heartbeat::finish() {
  std::unique_lock lock(mutex_);
  const bool was_running = std::exchange(running_, false);
  lock.unlock();
  finishing_.notify_one();
  if (was_running) pthread_join(thread_, nullptr);
  surveyor_.look_at_affinity();
  surveyor_.look_at_proc();
  surveyor_.look_at_connections();
  process_.survey.replace(surveyor_.findings());
}

}  // namespace mpiwhy::interposer
