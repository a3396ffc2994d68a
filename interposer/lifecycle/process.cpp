#include "interposer/lifecycle/process.hpp"

#include <unistd.h>

#include <algorithm>

#include "formats/journal/notes.hpp"
#include "interposer/lifecycle/recording.hpp"
#include "interposer/sampling/python.hpp"
#include "interposer/threads/totals.hpp"

namespace mpiwhy::interposer::process {
namespace {

void change_mode(Mode from, Mode to) {
  if (current->mode.compare_exchange_strong(from, to)) ++epoch;
}

// The thread may have been cancelled inside a call.
void forget_thread(void* data) {
  auto* thread = static_cast<Thread*>(data);
  if (current->mode == Mode::off) return;
  safely([&] {
    if (mpiwhy_thread.stack != 0) abandon_call(true);
    if (thread == current->main_thread) return;
    mpiwhy_thread.recorder = nullptr;
    put_thread_back(*current, *thread);
  });
}

bool lacks_journal(const Thread& thread) {
  return !thread.ring.attached() && current->main_thread && current->mode != Mode::counting;
}

Thread* set_up_thread() {
  auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
  if (thread && !lacks_journal(*thread)) return thread;
  safely([&] {
    if (!thread) {
      mpiwhy_thread.recorder = thread = take_thread(*current);
      pthread_setspecific(current->thread_exit, thread);
    }
    if (lacks_journal(*thread)) join_running_recording(*current, *thread);
  });
  return thread;
}

void follow_process_mode(Thread& thread) {
  const Mode mode = current->mode;
  if (thread.mode == Mode::off || thread.mode == mode) return;
  if (mode == Mode::tracing || mode == Mode::paused) {
    thread.last_time = std::max(thread.last_time, Clock::now());
    thread.ring.put(journal::Kind::recording, mode == Mode::tracing, thread.last_time);
  }
  if (mode == Mode::counting) thread.sites.keep_within(0);
  thread.mode = mode;
}

void begin_recording(Thread* thread) {
  current->heartbeat =
      std::make_unique<Heartbeat>(thread->ring.header().process, current->launch.speaks_for_host);
  totals.keep_in(thread->ring.header());
  current->main_thread = thread;
  pthread_atfork(nullptr, nullptr, [] { set_mode(Mode::off); });
  watch_the_exit();
  ++epoch;
}

}  // namespace

bool attach(const Front& given) noexcept {
  front = &given;
  next_definitions = given.next;
  return on_own_stack([] {
    current = std::make_unique<Recording>().release();
    current->budget.limit_to(current->options.max_size);
    Clock::choose(current->options.avoid_cycle_counter);
    current->first_reading = Clock::reading();
    python::find_interpreter();
    if (pthread_key_create(&current->thread_exit, forget_thread) != 0) set_mode(Mode::off);
  });
}

bool is_recording() noexcept { return current->main_thread && current->mode != Mode::off; }

Thread* updated_thread(bool at_boundary) noexcept {
  if (current->mode == Mode::off) return nullptr;
  if (at_boundary) pause(false);
  const std::uint32_t epoch_before = epoch;
  auto* known = static_cast<Thread*>(mpiwhy_thread.recorder);
  if (known && known->mode == Mode::off) return nullptr;
  if (known && known->epoch == epoch_before && known->mode == Mode::counting) return known;
  const KeepErrno keep;
  Thread* thread = set_up_thread();
  if (thread && thread->sites.knows_unloaded_code()) thread->sites.forget_unloaded_code();
  if (!thread || thread->mode == Mode::off) return nullptr;
  if (thread->ring.attached() && current->mode != Mode::counting &&
      thread->ring.written() >= thread->review_at)
    review(*current, *thread);
  follow_process_mode(*thread);
  if (thread->epoch != epoch_before) thread->ring.seal();
  thread->epoch = epoch_before;
  thread->tracing_epoch = thread->mode == Mode::tracing ? thread->epoch : 0;
  if (thread->mode == Mode::off) return nullptr;
  // Before MPI_Init there is no file to flush to, and room must be left for MPI_Init itself.
  const bool full = !current->main_thread && thread->ring.written() >= thread->review_at;
  return full && !at_boundary ? nullptr : thread;
}

// The program may have set our variables, or loaded Python, since it began.
void prepare() noexcept {
  safely([] {
    if (current->owner != 0 || current->mode == Mode::off) return;
    current->owner = getpid();
    current->options = read_options();
    current->budget.limit_to(current->options.max_size);
    current->launch = read_launch();
    current->settings = read_settings();
    python::find_interpreter();
    OwnThread::size_stacks();
    Thread* thread = updated_thread(true);
    if (!thread) return;
    thread->follow(current->options);
    thread->counters.open();
    if (current->options.sample_rate > 0)
      current->stack_sampler = std::make_unique<StackSampler>(current->options, current->launch.ranks_on_host,
                                                              current->writer, current->budget);
  });
}

void start(const World& world) noexcept {
  safely([&] {
    if (current->main_thread || current->mode == Mode::off) return;
    auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
    if (thread && open_first_journal(*current, *thread, world))
      begin_recording(thread);
    else
      set_mode(Mode::off);
    front->note(journal::notes::settled);
  });
  if (current->stack_sampler && current->mode == Mode::off)
    on_own_stack([] { current->stack_sampler->stop(); });
}

void abandon_call(bool lasted_until_now) noexcept {
  auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
  const bool is_recorded = thread && current->mode != Mode::off && thread->mode != Mode::off;
  // While the call still counts as open, as another handler may jump out of this wait too.
  if (is_recorded) thread->ring.finish_flush();
  mpiwhy_thread.stack = 0;
  if (!is_recorded) return;
  if (thread->ring.is_lent()) return give_up_thread();
  if (thread->mode == Mode::counting) return;
  if (lasted_until_now) thread->end_long_interval(Clock::now(), true);
  thread->ring.put(journal::item_head(journal::Kind::abandoned, 0, 0));
}

void give_up_thread() noexcept {
  auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
  stop_timeline(journal::Stop::write_error);
  thread->mode = Mode::off;
  thread->tracing_epoch = 0;
}

void pause(bool paused) noexcept {
  change_mode(paused ? Mode::tracing : Mode::paused, paused ? Mode::paused : Mode::tracing);
  // At once, or a pause with no MPI call in it would leave no record.
  if (paused) updated_thread(false);
}

void stop_timeline(journal::Stop reason) noexcept {
  if (!is_recording() || current->mode == Mode::counting) return;
  shared_header().stopped_at = Clock::now();
  shared_header().stop = reason;
  change_mode(current->mode, Mode::counting);
  current->budget.end();  // which ends the sampling too
}

void stop_after_failure(Thread& thread) noexcept {
  if (!is_recording() || current->mode == Mode::counting) return;
  stop_timeline(thread.ring.failure());
  if (thread.ring.found_no_room()) make_room_for_the_job(*current, thread);
}

}  // namespace mpiwhy::interposer::process
