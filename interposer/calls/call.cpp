#include "interposer/calls/call.hpp"

#include "interposer/threads/totals.hpp"

namespace mpiwhy::interposer {
namespace {

// A frame that lives still holds its return address. It may have been on a fiber's stack that is gone.
bool open_frame_seems_alive(Address stack) {
  const ThreadSlot& open = mpiwhy_thread;
#ifdef __aarch64__
  const Address* slot = open.return_slot;
#else
  const Address* slot = reinterpret_cast<const Address*>(open.stack) - 1;
#endif
  const auto address = reinterpret_cast<Address>(slot);
  return (address / smallest_page == (stack - 1) / smallest_page || is_readable(address)) &&
         *slot == open.return_address;
}

// What a longjmp leaves behind can look alive for long, so the frames in between are asked too. If they
// cannot tell, the call counts as nested.
bool passes_open_frame_by(Caller caller, Address frame) {
  const Address open_stack = mpiwhy_thread.stack;
  auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
  if (!thread || !process::is_recording()) return false;
  const std::uint64_t key = journal::mix(caller.return_address, open_stack - caller.stack);
  std::uint64_t& known = thread->nested_calls[key % thread->nested_calls.size()];
  if (known == key) return false;
  bool passes = false;
  const auto walk_up = [&] {
    LoadedCode code(nullptr);
    StackWalk walk(code, caller, frame);
    while (walk.caller().stack < open_stack && walk.go_up()) {
    }
    const auto [return_address, stack] = walk.caller();
    passes = stack > open_stack ||
             (stack == open_stack && return_address != journal::address_in(mpiwhy_thread.return_address));
  };
  if (!gets_timer_signals()) on_own_stack(walk_up);
  if (!passes) known = key;
  return passes;
}

}  // namespace

bool is_inside_open_call(Caller caller, Address frame) noexcept {
  const KeepErrno keep;
  const ThreadSlot& open = mpiwhy_thread;
  if (open.is_on_own_stack) return true;
  if ((caller.stack < open.stack
           ? open_frame_seems_alive(caller.stack) && !passes_open_frame_by(caller, frame)
           : caller.stack > open.stack && is_on_signal_stack())) {
    if (auto* thread = static_cast<Thread*>(open.recorder)) thread->has_seen_nested_call = true;
    return true;
  }
  process::abandon_call(false);
  return false;
}

Call::State Call::begin_unusual(std::uint32_t function, Caller caller, Address frame, Trait trait) noexcept {
  const Ticks arrived = trait == Trait::poll ? Clock::now() : 0;
  const auto* known = static_cast<const Thread*>(mpiwhy_thread.recorder);
  const std::int64_t storage_wait_ns = known ? known->ring.delay().storage_ns : 0;
  Thread* thread = process::updated_thread(trait == Trait::boundary);
  if (!thread) return State::passed_on;
  OpenCall& call = thread->call = {function, journal::hidden_site};
  if (thread->mode == Mode::paused) {
    if (trait != Trait::defining) return State::passed_on;
  } else {
    call.site = thread->sites.find(function, caller, frame);
    if (call.site == Sites::not_the_applications) return State::passed_on;
  }
  if (thread->mode == Mode::counting) {
    call.entered = Clock::now();
    return State::in_totals;
  }
  if (trait == Trait::boundary)
    call.entered = thread->end_long_interval(Clock::now(), true);
  else if (arrived != 0 && arrived - thread->last_time <= thread->long_interval &&
           thread->ring.delay().storage_ns == storage_wait_ns)
    call.entered = arrived;  // between two polls, a flush would pass for the application's work
  else
    call.entered = thread->stamp();
  thread->put_enter();
  return State::written;
}

void Call::end_unusual(Thread& thread, State state, journal::Outcome outcome, std::uint64_t sent,
                       std::uint64_t received) noexcept {
  const OpenCall& call = thread.call;
  if (state == State::untimed) {
    thread.date_untimed_poll(true);
    state = State::held_back;
  }
  const Ticks now = std::max(Clock::now(), call.entered);
  if (state == State::held_back && now - call.entered <= thread.long_interval) {
    thread.polls.fold(call.site, thread.sites.repeats_of(call.site), call.entered, thread.last_time = now);
  } else if (state != State::in_totals) {
    if (state == State::held_back) thread.put_enter();
    thread.put_timed(Kind::leave, static_cast<std::uint32_t>(outcome), thread.end_long_interval(now, true));
    if (state == State::held_back) thread.end_recorded_poll(true);
  }
  if (state != State::in_totals && !thread.ring.failed()) return;
  // A call whose end did not reach the journal is dropped from the timeline, and so belongs in the totals.
  if (state != State::in_totals) process::stop_after_failure(thread);
  const bool failed = outcome == journal::Outcome::failed;
  totals.add(call.function, {1, now - call.entered, failed ? 0 : sent, failed ? 0 : received});
}

void Call::started(Handle before, Handle after) {
  add(Kind::start, 0, journal::Start{before, after});
  const RequestNotes::Note& old = request_notes[before];
  RequestNotes::Note& note = request_notes[after];
  note.sent = old.persistent ? old.sent : 0;
  note.received = old.persistent ? old.received : 0;
  note.persistent = true;
  note.receiver = old.receiver != 0 ? thread_->call.function : 0;
  count_bytes(note.sent, note.received);
}

void Call::count_completion(Handle request, std::uint64_t bytes) noexcept {
  RequestNotes::Note& note = request_notes[request];
  if (note.receiver != 0) totals.add(note.receiver, &journal::Total::bytes_received, bytes);
  if (!note.persistent) note.receiver = 0;
}

}  // namespace mpiwhy::interposer
