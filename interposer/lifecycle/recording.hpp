#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "interposer/host/facts.hpp"
#include "interposer/host/launch.hpp"
#include "interposer/host/options.hpp"
#include "interposer/lifecycle/conversion.hpp"
#include "interposer/lifecycle/heartbeat.hpp"
#include "interposer/lifecycle/process.hpp"
#include "interposer/sampling/stack_sampler.hpp"
#include "interposer/storage/budget.hpp"
#include "interposer/threads/thread.hpp"

namespace mpiwhy::interposer::process {

// What a process's threads share.
struct Recording {
  Options options = read_options();
  Launch launch;
  Facts settings;
  journal::ClockReading first_reading{};

  WriterThread writer;
  std::string trace;
  std::uint64_t job = 0;
  int rank = 0;
  journal::Identity identity{};
  bool told_user = false;
  bool has_recorded_starter = false;
  std::atomic<Thread*> main_thread = nullptr;  // set once the journals have a folder
  std::atomic<Mode> mode = Mode::tracing;
  Budget budget;
  std::atomic<std::int64_t> used_at_last_look = 0;  // for the mark of a full disk
  std::atomic<bool> is_marked_full = false;
  std::unique_ptr<Heartbeat> heartbeat;
  std::unique_ptr<StackSampler> stack_sampler;
  Conversion conversion;
  OwnThread outcome_watcher;
  bool finishes_at_exit = false;
  bool exits_unfinalized = false;
  pid_t owner = 0;

  std::mutex threads_mutex;
  std::vector<Thread*> threads, idle_threads;
  std::atomic<std::uint32_t> journal_count = 0, thinned_count = 0;
  std::uint64_t long_bytes = 0;  // the most that the journals of a long recording may take
  pthread_key_t thread_exit{};
};

inline Recording* current = nullptr;  // never destroyed: MPI may be called from any exit handler

inline journal::Process& shared_header() { return current->main_thread.load()->ring.header().process; }

inline void set_mode(Mode mode) {
  current->mode = mode;
  ++epoch;
}

// A failure, which can only be a lack of memory, ends the recording.
template <class Step>
void safely(Step step) noexcept {
  if (!on_own_stack(step)) set_mode(Mode::off);
}

void watch_the_exit();

// Call all but the last two on our own stack.

// Finds the job's folder, and starts the rank's first journal there with the facts about the rank. False if
// this rank is not to be recorded; the user has then been told why.
bool open_first_journal(Recording& recording, Thread& thread, const World& world);

// Gives a thread the rank's next journal, with the threads locked. False, with errno set, if it cannot.
bool open_journal(Recording& recording, Thread& thread, std::uint32_t rank, std::uint32_t ranks);

// A recording for a thread that has none, and its return when the thread ends.
Thread* take_thread(Recording& recording);
void put_thread_back(Recording& recording, Thread& thread);
// Gives a further thread its journal, or else stops the timeline.
void join_running_recording(Recording& recording, Thread& thread);
// Once the timeline has stopped for a full disk or quota. It also has the other ranks do the same.
void make_room_for_the_job(Recording& recording, Thread& thread);
// Flushes the ring, charges the budget, and says how far the thread may go on; or thins or stops the
// timeline.
void review(Recording& recording, Thread& thread);

}  // namespace mpiwhy::interposer::process
