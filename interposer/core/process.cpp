#include "interposer/core/process.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "formats/folder/ownership.hpp"
#include "formats/journal/notes.hpp"
#include "interposer/core/python.hpp"
#include "interposer/core/recording.hpp"
#include "interposer/core/totals.hpp"

namespace mpiwhy::interposer::process {
namespace {

Recording* recording = nullptr;  // never destroyed: MPI may be called from any exit handler

journal::Process& shared_header() { return recording->main_thread.load()->ring.header().process; }

void set_mode(Mode mode) {
  recording->mode = mode;
  ++epoch;
}

void change_mode(Mode from, Mode to) {
  if (recording->mode.compare_exchange_strong(from, to)) ++epoch;
}

// A failure, which can only be a lack of memory, ends the recording.
template <class Step>
void safely(Step step) noexcept {
  if (!on_own_stack(step)) set_mode(Mode::off);
}

// The thread may have been cancelled inside a call.
void forget_thread(void* data) {
  auto* thread = static_cast<Thread*>(data);
  if (recording->mode == Mode::off) return;
  safely([&] {
    if (mpiwhy_thread.stack != 0) abandon_call(true);
    if (thread == recording->main_thread) return;
    mpiwhy_thread.recorder = nullptr;
    put_thread_back(*recording, *thread);
  });
}

bool lacks_journal(const Thread& thread) {
  return !thread.ring.attached() && recording->main_thread && recording->mode != Mode::counting;
}

Thread* set_up_thread() {
  auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
  if (thread && !lacks_journal(*thread) && !thread->sites.knows_unloaded_code()) return thread;
  safely([&] {
    if (!thread) {
      mpiwhy_thread.recorder = thread = take_thread(*recording);
      pthread_setspecific(recording->thread_exit, thread);
    }
    if (lacks_journal(*thread)) join_running_recording(*recording, *thread);
    if (thread->sites.knows_unloaded_code()) thread->sites.forget_unloaded_code();
  });
  return thread;
}

void follow_process_mode(Thread& thread) {
  const Mode mode = recording->mode;
  if (thread.mode == Mode::off || thread.mode == mode) return;
  if (mode == Mode::tracing || mode == Mode::paused) {
    thread.last_time = std::max(thread.last_time, Clock::now());
    thread.ring.put(journal::Kind::recording, mode == Mode::tracing, thread.last_time);
  }
  if (mode == Mode::counting) thread.sites.keep_within(0);
  thread.mode = mode;
}

// On a thread that can be left behind in stalled storage.
void await_outcome() {
  const KeepErrno keep;
  bool has_started = false;
  on_own_stack([&] {
    has_started = recording->outcome_watcher.start([] { formats::folder::await_outcome(recording->trace); });
  });
  if (has_started)
    recording->outcome_watcher.join_within(formats::folder::longest_merge_s + formats::folder::patience_s);
}

void say_no_archive(const std::string& cause) {
  if (recording->rank == 0)
    tell_user("no archive yet (" + cause + "); run: mpiwhy recover " + recording->trace);
}

// False if there is no point in waiting for the archive.
bool wait_for_own_part() {
  const Conversion::End end = recording->conversion.wait_for_own_part();
  if (end == Conversion::End::died) on_own_stack([] { say_no_archive("the converter could not run here"); });
  return end == Conversion::End::done;
}

bool is_ours_to_wait_for() {
  return (front->sandbox->forbidden & ability::journals) == 0 && getpid() == recording->owner;
}

// Waits before the application's destructors run, because its other threads may still use what they destroy.
void at_exit(int status, void*) {
  if (!is_ours_to_wait_for() || recording->exits_unfinalized) return;
  if (recording->finishes_at_exit) {
    prepare_to_finish();
    finish();
  } else if (recording->mode != Mode::off) {
    recording->exits_unfinalized = true;  // a later exit handler may still call MPI_Finalize
    return note_ending(journal::Ending::unfinalized);
  }
  // Launchers kill the rest of a job when one rank exits with an error, so such a rank waits for the others.
  if (wait_for_own_part() && status != 0) await_outcome();
}

// Newer MPICH misses an MPI_Finalize from such a late handler, and its launcher kills all ranks once one is
// gone. So each waits for the whole archive, and only when it has nothing left to write.
void after_late_finalize(int, void*) {
  if (!is_ours_to_wait_for() || !recording->conversion.has_started()) return;
  fcloseall();  // the one step that exit() has left
  if (wait_for_own_part()) await_outcome();
}

// A handler that is registered from here runs after all other handlers and destructors.
[[gnu::destructor]] void prepare_for_late_finalize() {
  if (recording && recording->exits_unfinalized) on_exit(after_late_finalize, nullptr);
}

void begin_recording(Thread* thread) {
  recording->heartbeat =
      std::make_unique<Heartbeat>(thread->ring.header().process, recording->launch.speaks_for_host);
  totals.keep_in(thread->ring.header());
  recording->main_thread = thread;
  pthread_atfork(nullptr, nullptr, [] { set_mode(Mode::off); });
  on_exit(at_exit, nullptr);
  ++epoch;
}

void convert() {
  const std::string converter = std::string(front->own_folder) + "/mpiwhy/mpiwhy-convert";
  const Budget& budget = recording->budget;
  const Permit allowed = permit(ability::processes);
  if (!allowed) return say_no_archive("a seccomp filter may forbid starting the converter");
  if (!recording->conversion.start(
          {converter, recording->trace, std::to_string(recording->job), std::to_string(recording->rank),
           recording->options.quiet || recording->told_user ? "quiet" : "tell",
           recording->launch.speaks_for_host ? "host" : "rank",
           std::to_string((budget.used() + recording->long_bytes) * budget.ranks())}))
    say_no_archive("cannot run " + converter + ": " + std::strerror(errno));
}

// Null in a forked child, which has none of our threads.
Profiler* running_profiler() {
  return recording->mode == Mode::off || getpid() != recording->owner ? nullptr : recording->profiler.get();
}

}  // namespace

bool attach(const Front& given) noexcept {
  front = &given;
  next_definitions = given.next;
  return on_own_stack([] {
    recording = std::make_unique<Recording>().release();
    recording->budget.limit_to(recording->options.max_size);
    Clock::choose(recording->options.avoid_cycle_counter);
    recording->first_reading = Clock::reading();
    python::find_interpreter();
    if (pthread_key_create(&recording->thread_exit, forget_thread) != 0) set_mode(Mode::off);
  });
}

bool is_recording() noexcept { return recording->main_thread && recording->mode != Mode::off; }

Thread* updated_thread(bool at_boundary) noexcept {
  if (recording->mode == Mode::off) return nullptr;
  if (at_boundary) pause(false);
  const std::uint32_t epoch_before = epoch;
  if (auto* known = static_cast<Thread*>(mpiwhy_thread.recorder);
      known && known->epoch == epoch_before && known->mode == Mode::counting)
    return known;
  const KeepErrno keep;
  Thread* thread = set_up_thread();
  if (!thread) return nullptr;
  if (thread->ring.attached() && recording->mode != Mode::counting &&
      thread->ring.written() >= thread->review_at)
    review(*recording, *thread);
  follow_process_mode(*thread);
  thread->epoch = epoch_before;
  thread->tracing_epoch = thread->mode == Mode::tracing ? thread->epoch : 0;
  if (thread->mode == Mode::off) return nullptr;
  // Before MPI_Init there is no file to flush to, and room must be left for MPI_Init itself.
  const bool full = !recording->main_thread && thread->ring.written() >= thread->review_at;
  return full && !at_boundary ? nullptr : thread;
}

// The program may have set our variables, or loaded Python, since it began.
void prepare() noexcept {
  safely([] {
    if (recording->owner != 0 || recording->mode == Mode::off) return;
    recording->owner = getpid();
    recording->options = read_options();
    recording->budget.limit_to(recording->options.max_size);
    recording->launch = read_launch();
    recording->settings = read_settings();
    python::find_interpreter();
    OwnThread::size_stacks();
    Thread* thread = updated_thread(true);
    if (!thread) return;
    thread->folds_polls = recording->options.fold_polls;
    thread->sampler.open();
    if (recording->options.sample_rate > 0)
      recording->profiler = std::make_unique<Profiler>(recording->options, recording->launch.ranks_on_host,
                                                       recording->scribe, recording->budget);
  });
}

void start(const World& world) noexcept {
  safely([&] {
    if (recording->main_thread || recording->mode == Mode::off) return;
    auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
    if (thread && open_first_journal(*recording, *thread, world))
      begin_recording(thread);
    else
      set_mode(Mode::off);
    front->note(journal::notes::settled);
  });
  if (recording->profiler && recording->mode == Mode::off) on_own_stack([] { recording->profiler->stop(); });
}

void abandon_call(bool lasted_until_now) noexcept {
  mpiwhy_thread.stack = 0;
  auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
  if (!thread || recording->mode == Mode::off || thread->mode == Mode::off || thread->mode == Mode::counting)
    return;
  thread->ring.finish_flush();
  if (lasted_until_now) thread->end_long_interval(Clock::now(), true);
  thread->ring.put(journal::item_head(journal::Kind::abandoned, 0, 0));
}

void pause(bool paused) noexcept {
  change_mode(paused ? Mode::tracing : Mode::paused, paused ? Mode::paused : Mode::tracing);
  // At once, or a pause with no MPI call in it would leave no record.
  if (paused) on_own_stack([] { updated_thread(false); });
}

void stop_timeline(journal::Stop reason) noexcept {
  if (!is_recording() || recording->mode == Mode::counting) return;
  shared_header().stopped_at = Clock::now();
  shared_header().stop = reason;
  change_mode(recording->mode, Mode::counting);
  recording->budget.end();  // which ends the sampling too
}

void stop_after_failure(Thread& thread) noexcept {
  if (!is_recording() || recording->mode == Mode::counting) return;
  stop_timeline(thread.ring.failure());
  if (thread.ring.found_no_room()) make_room_for_the_job(*recording, thread);
}

void note_ending(journal::Ending ending) noexcept {
  if (!is_recording()) return;
  recording->heartbeat->beat();
  if (shared_header().ending != journal::Ending::aborted) shared_header().ending = ending;
  if (ending == journal::Ending::finalized) return;
  safely([] {
    const std::scoped_lock lock(recording->threads_mutex);
    recording->scribe.run([] {
      recording->scribe.save_all(true);
      return true;
    });
  });
}

void prepare_to_finish() noexcept {
  if (!is_recording()) return;
  safely([] {
    front->beware_of_unseen_filters();
    recording->heartbeat->finish();
  });
  if (auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder)) thread->sampler.disown_io();
}

void finish() noexcept {
  if (!is_recording()) return;
  note_ending(journal::Ending::finalized);
  set_mode(Mode::off);
  safely([] {
    const std::scoped_lock lock(recording->threads_mutex);
    if (recording->profiler) recording->profiler->finish();
    if (!recording->scribe.stop()) return say_no_archive(formats::folder::no_answer);
    for (Thread* thread : recording->threads) thread->ring.detach();
    convert();
    on_exit(at_exit, nullptr);  // before the handlers and destructors that the application has added since
  });
}

void finish_at_exit(bool wanted) noexcept { recording->finishes_at_exit = wanted; }

// What MPI itself unloads has no samples to speak of.
void before_unloading() noexcept {
  Profiler* profiler = mpiwhy_thread.stack == 0 ? running_profiler() : nullptr;
  if (profiler) on_own_stack([&] { profiler->catch_up(); });
}

void after_unloading() noexcept {
  LoadedCode::forget();
  ++epoch;
}

void before_filter(Abilities lost) noexcept {
  if (Profiler* profiler = running_profiler()) on_own_stack([&] { profiler->give_up(lost); });
  if ((lost & ability::journals) == 0) return;
  if (is_recording()) {
    if (mpiwhy_thread.stack != 0) abandon_call(true);
    stop_timeline(journal::Stop::sandbox);
    shared_header().stop = journal::Stop::sandbox;
    // Nobody waits for the converter: now the other ranks might be waiting for this one, and later it may
    // not.
    on_own_stack([] {
      if (recording->rank != 0) return;
      recording->told_user = true;
      tell_user(
          "the program sets a seccomp filter that forbids recording, so nothing is known of the rest. For "
          "the part up to here: mpiwhy report " +
          recording->trace);
    });
    prepare_to_finish();
    finish();
  }
  set_mode(Mode::off);
}

void before_signal_stack(Address setter) noexcept {
  Profiler* profiler = mpiwhy_thread.is_on_own_stack ? nullptr : running_profiler();
  if (profiler) on_own_stack([&] { profiler->before_signal_stack(setter); });
}

}  // namespace mpiwhy::interposer::process
