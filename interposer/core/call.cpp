#include "interposer/core/call.hpp"

#include <utility>

#include "interposer/core/process.hpp"
#include "interposer/core/request_notes.hpp"

namespace mpiwhy::interposer {

void Call::begin(Caller caller, Trait trait) noexcept {
  ThreadSlot& slot = mpiwhy_thread;
  next_ = process::next_definitions[slot.entry];
  state_ = State::passed_on;
  if (slot.depth++ != 0) return;
  function_ = slot.entry / 2;
  trait_ = trait;
  outcome_ = trait == Trait::poll ? journal::Outcome::nothing_yet : journal::Outcome::done;
  Thread* thread = thread_ = static_cast<Thread*>(slot.recorder);
  if (!thread || thread->epoch != process::epoch.load(std::memory_order_relaxed) ||
      thread->ring.written() >= thread->review_at || thread->mode != Mode::tracing ||
      trait == Trait::boundary) [[unlikely]] {
    return begin_unusual(caller);
  }
  site_ = thread->sites.find(function_, caller);
  if (site_ == Sites::not_the_applications) [[unlikely]]
    return;
  entered_ = thread->stamp();
  if (trait == Trait::poll && thread->folds_polls) {
    state_ = State::held_back;
  } else {
    state_ = State::written;
    thread->put_timed(Kind::enter, site_, entered_);
  }
}

void Call::begin_unusual(Caller caller) noexcept {
  const Ticks arrived = trait_ == Trait::poll ? Clock::now() : 0;
  thread_ = process::updated_thread(trait_ == Trait::boundary);
  if (!thread_) return;
  site_ = journal::hidden_site;
  if (thread_->mode == Mode::paused) {
    if (trait_ != Trait::defining) return;
  } else {
    site_ = thread_->sites.find(function_, caller);
    if (site_ == Sites::not_the_applications) return;
  }
  if (thread_->mode == Mode::counting) {
    entered_ = Clock::now();
    state_ = State::counted;
    return;
  }
  if (trait_ == Trait::boundary)
    entered_ = thread_->end_long_interval(Clock::now(), true);
  else if (arrived != 0 && arrived - thread_->last_time <= thread_->long_interval)
    entered_ = arrived;  // between two polls, a flush would pass for the application's work
  else
    entered_ = thread_->stamp();
  write_held_enter();
}

void Call::write_held_enter() noexcept {
  state_ = State::written;
  thread_->put_timed(Kind::enter, site_, entered_);
}

void Call::end() noexcept {
  if (state_ == State::written && trait_ != Trait::boundary) [[likely]] {
    thread_->put_timed(Kind::leave, static_cast<std::uint32_t>(outcome_), thread_->stamp());
    ++thread_->calls;
    if (thread_->ring.failed()) [[unlikely]]
      end_unusual();
  } else if (state_ != State::passed_on) {
    end_unusual();
  }
  --mpiwhy_thread.depth;
}

void Call::end_unusual() noexcept {
  const Ticks now = std::max(Clock::now(), entered_);
  const auto outcome = static_cast<std::uint32_t>(outcome_);
  if (state_ == State::held_back && now - entered_ <= thread_->long_interval) {
    thread_->fold_poll(site_, entered_, now);
  } else if (state_ != State::counted) {
    if (state_ == State::held_back) write_held_enter();
    thread_->put_timed(Kind::leave, outcome, thread_->end_long_interval(now, true));
  }
  if (state_ != State::counted && !thread_->ring.failed()) return;
  // A call whose end did not reach the journal is dropped from the timeline, and so belongs in the totals.
  if (state_ != State::counted) process::stop_timeline(journal::Stop::write_error);
  journal::Total& total = thread_->total_of(function_);
  ++total.calls;
  total.ticks += now - entered_;
  if (outcome_ == journal::Outcome::failed) return;
  total.bytes_sent += sent_;
  total.bytes_received += received_;
}

void Call::made_request(Handle request, bool persistent, bool receives) {
  add(Kind::request, persistent, request);
  RequestNotes::Note& note = request_notes[request];
  note.receiver = receives ? function_ : 0;
  note.persistent = persistent;
  note.sent = persistent ? std::exchange(sent_, 0) : 0;
  note.received = persistent ? std::exchange(received_, 0) : 0;
}

void Call::started(Handle before, Handle after) {
  add(Kind::start, 0, journal::Start{before, after});
  const RequestNotes::Note& old = request_notes[before];
  RequestNotes::Note& note = request_notes[after];
  note.sent = old.sent;
  note.received = old.received;
  note.persistent = true;
  note.receiver = old.receiver != 0 ? function_ : 0;
  count_bytes(note.sent, note.received);
}

void Call::count_completion(const journal::Completion& completion, std::uint64_t bytes) noexcept {
  RequestNotes::Note& note = request_notes[completion.request];
  if (note.receiver != 0) thread_->total_of(note.receiver).bytes_received += bytes;
  if (!note.persistent) note.receiver = 0;
}

}  // namespace mpiwhy::interposer
