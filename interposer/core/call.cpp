#include "interposer/core/call.hpp"

namespace mpiwhy::interposer {

Call::State Call::begin_unusual(std::uint32_t function, Caller caller, Trait trait) noexcept {
  const Ticks arrived = trait == Trait::poll ? Clock::now() : 0;
  Thread* thread = process::updated_thread(trait == Trait::boundary);
  if (!thread) return State::passed_on;
  OpenCall& call = thread->call = {function, journal::hidden_site};
  if (thread->mode == Mode::paused) {
    if (trait != Trait::defining) return State::passed_on;
  } else {
    call.site = thread->sites.find(function, caller);
    if (call.site == Sites::not_the_applications) return State::passed_on;
  }
  if (thread->mode == Mode::counting) {
    call.entered = Clock::now();
    return State::counted;
  }
  if (trait == Trait::boundary)
    call.entered = thread->end_long_interval(Clock::now(), true);
  else if (arrived != 0 && arrived - thread->last_time <= thread->long_interval)
    call.entered = arrived;  // between two polls, a flush would pass for the application's work
  else
    call.entered = thread->stamp();
  thread->put_enter();
  return State::written;
}

void Call::end_unusual(Thread& thread, State state, journal::Outcome outcome, std::uint64_t sent,
                       std::uint64_t received) noexcept {
  const OpenCall& call = thread.call;
  const Ticks now = std::max(Clock::now(), call.entered);
  if (state == State::held_back && now - call.entered <= thread.long_interval) {
    thread.fold_poll(call.site, call.entered, now);
  } else if (state != State::counted) {
    if (state == State::held_back) thread.put_enter();
    thread.put_timed(Kind::leave, static_cast<std::uint32_t>(outcome), thread.end_long_interval(now, true));
  }
  if (state != State::counted && !thread.ring.failed()) return;
  // A call whose end did not reach the journal is dropped from the timeline, and so belongs in the totals.
  if (state != State::counted) process::stop_timeline(journal::Stop::write_error);
  journal::Total& total = thread.total_of(call.function);
  ++total.calls;
  total.ticks += now - call.entered;
  if (outcome == journal::Outcome::failed) return;
  total.bytes_sent += sent;
  total.bytes_received += received;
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

void Call::count_completion(Thread& thread, Handle request, std::uint64_t bytes) noexcept {
  RequestNotes::Note& note = request_notes[request];
  if (note.receiver != 0) thread.total_of(note.receiver).bytes_received += bytes;
  if (!note.persistent) note.receiver = 0;
}

}  // namespace mpiwhy::interposer
