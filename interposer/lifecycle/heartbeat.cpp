#include "interposer/lifecycle/heartbeat.hpp"

#include <algorithm>
#include <utility>

#include "interposer/host/clock.hpp"
#include "interposer/lifecycle/process.hpp"

namespace mpiwhy::interposer {

Heartbeat::Heartbeat(journal::Process& process, bool speaks_for_host)
    : process_(process), monitor_(speaks_for_host) {
  process_.survey.replace(monitor_.findings());
  const std::scoped_lock lock(mutex_);
  running_ = thread_.start([this] { run(); });
}

void Heartbeat::run() {
  using namespace std::chrono_literals;

  const bool may_open_files = leave_the_applications_descriptors();
  if (may_open_files) monitor_.start_counting();
  std::chrono::milliseconds age = 0ms;
  std::chrono::milliseconds next_survey = 250ms;
  for (;;) {
    const auto pause = std::clamp<std::chrono::milliseconds>(age / 20, 50ms, 1s);
    {
      std::unique_lock lock(mutex_);
      if (finishing_.wait_for(lock, pause, [&] { return !running_; })) return;
    }
    beat();
    // Each thread's next call then reads the clock, which dates those that are only counted.
    ++process::epoch;
    if (may_open_files) monitor_.watch_other_processes();
    age += pause;
    if (age < next_survey) continue;
    next_survey = age + std::min<std::chrono::milliseconds>(2 * age, 60s);
    monitor_.look_at_affinity();
    if (may_open_files) monitor_.look_at_proc();
    process_.survey.replace(monitor_.findings());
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
  if (was_running) thread_.join();
  monitor_.look_at_affinity();
  monitor_.look_at_proc();
  monitor_.look_at_connections();
  process_.survey.replace(monitor_.findings());
}

}  // namespace mpiwhy::interposer
