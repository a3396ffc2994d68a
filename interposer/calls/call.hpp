#pragma once

#include <utility>

#include "interposer/calls/request_notes.hpp"
#include "interposer/lifecycle/process.hpp"
#include "interposer/threads/queries.hpp"

// For what a handler does on its usual path. While a Call's address goes to no other function, it lives in
// registers; and stores are what costs, as they queue behind MPI's own to another core's memory.
#define MPIWHY_HOT [[gnu::always_inline]] inline

namespace mpiwhy::interposer {

using journal::Handle;
using journal::Kind;

// A whole word, or GCC compares it and the byte beside it at once, and keeps the Call in memory for that.
enum class Trait : std::uint64_t {
  ordinary,
  only_timed,  // mostly local, so that ranks need not make it equally often
  query,       // local, and always quick: may be counted
  poll,        // may be folded, unless found_something() is called
  defining,    // makes or frees a handle that later calls need, so it is kept during a pause
  boundary,    // begins or ends the run: always has scheduler samples
};

// Whether the call is made inside the open one, by MPI, a callback or a signal handler. If the
// program has jumped out of that call instead, it is ended here.
[[gnu::cold]] bool is_inside_open_call(Caller caller, Address frame) noexcept;

// These are for a handler.
MPIWHY_HOT Caller own_caller() {
  return {reinterpret_cast<Address>(__builtin_return_address(0)),
          reinterpret_cast<Address>(__builtin_dwarf_cfa())};
}
MPIWHY_HOT Address own_frame() { return reinterpret_cast<Address>(__builtin_frame_address(0)); }
// Before it makes its Call.
MPIWHY_HOT bool is_outermost() {
  return __builtin_expect(mpiwhy_thread.stack == 0, 1) || !is_inside_open_call(own_caller(), own_frame());
}

MPIWHY_HOT void note_open_call(Caller caller, [[maybe_unused]] Address frame) {
  ThreadSlot& slot = mpiwhy_thread;
  slot.return_address = caller.return_address;
#ifdef __aarch64__
  slot.return_slot = reinterpret_cast<const Address*>(frame) + 1;
  slot.return_address = *slot.return_slot;  // it may be signed
#endif
  slot.stack = caller.stack;
}

MPIWHY_HOT bool is_up_to_date(const Thread& thread) {
  return thread.tracing_epoch == process::epoch.load(std::memory_order_relaxed);
}

// One MPI call, from construction to destruction. It must be made in the handler that the application's call
// jumps to. It is false if the call is only to be passed on: nested in another, or not being recorded.
class Call {
 public:
  MPIWHY_HOT explicit Call(Trait trait = Trait::ordinary)
      : stack_(own_caller().stack),
        trait_(trait),
        outcome_(trait == Trait::poll ? journal::Outcome::nothing_yet : journal::Outcome::done) {
    ThreadSlot& slot = mpiwhy_thread;
    const std::uint32_t entry = slot.entry;
    slot.entry = slot.earlier_entry;
    next_ = process::next_definitions[entry];
    if (!is_outermost()) return;
    const Caller caller = own_caller();
    note_open_call(caller, own_frame());
    begin(static_cast<Thread*>(slot.recorder), entry / 2, caller);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  MPIWHY_HOT ~Call() {
    if (mpiwhy_thread.stack != stack_) [[unlikely]]
      return;
    if (trait_ == Trait::poll && state_ == State::untimed && is_up_to_date(*thread_)) [[likely]] {
      thread_->polls.count_untimed(*repeats_);
    } else if (is_written() && trait_ != Trait::boundary) [[likely]] {
      thread_->put_timed(Kind::leave, static_cast<std::uint32_t>(outcome_), thread_->stamp());
      if (trait_ == Trait::poll)
        thread_->end_recorded_poll(outcome_ == journal::Outcome::nothing_yet);
      else
        trait_ == Trait::only_timed || trait_ == Trait::query ? thread_->count_aside()
                                                              : thread_->count_step();
      if (thread_->ring.failed()) [[unlikely]]
        end_unusual(*thread_, state_, outcome_, sent_, received_);
    } else if (state_ != State::passed_on) {
      end_unusual(*thread_, state_, outcome_, sent_, received_);
    }
    mpiwhy_thread.stack = 0;
  }

  MPIWHY_HOT explicit operator bool() const { return __builtin_expect(state_ != State::passed_on, 1); }

  // Makes the real call. A fiber may yield in there, and go on after other calls or on another thread.
  template <class Result = int, class... Arguments>
  MPIWHY_HOT Result forward(Arguments... arguments) {
    const Result result = reinterpret_cast<Result (*)(Arguments...)>(next_)(arguments...);
    if (mpiwhy_thread.stack != stack_) [[unlikely]]
      state_ = State::passed_on;
    return result;
  }
  template <class... Arguments>
  MPIWHY_HOT long forward_query(Arguments... arguments) {
    if (state_ == State::written) {
      thread_->has_seen_nested_call = false;
      const long result = forward<long>(arguments...);
      if (state_ == State::written && thread_->has_seen_nested_call)
        thread_->sites.repeats_of(thread_->call.site).makes_calls = true;
      return result;
    }
    if (state_ != State::to_be_timed) return forward<long>(arguments...);
    const Ticks first = Clock::now_in_order(), second = Clock::now_in_order();
    const long result = forward<long>(arguments...);
    const Ticks third = Clock::now_in_order();
    if (std::exchange(state_, State::passed_on) == State::to_be_timed)
      note_query_time(*thread_, thread_->call.site, third - second, second - first);
    return result;
  }
  // Memory that lasts until the call ends, for a call that is true.
  template <class Value>
  MPIWHY_HOT void* scratch_for() {
    static_assert(sizeof(Value) <= sizeof thread_->scratch);
    return thread_->scratch.data();
  }
  // Whether MPI's result is success. If not, the converter drops what was added.
  MPIWHY_HOT bool succeeded(int result) {
    if (result != 0) [[unlikely]]
      outcome_ = journal::Outcome::failed;
    return result == 0;
  }
  MPIWHY_HOT void found_something() {
    outcome_ = journal::Outcome::done;
    if (trait_ != Trait::poll || (state_ != State::held_back && state_ != State::untimed)) return;
    if (state_ == State::untimed) thread_->date_untimed_poll(!is_up_to_date(*thread_));
    thread_->put_enter();
    state_ = State::written;
  }

  template <class Value, class Body>
  MPIWHY_HOT void add(Kind kind, Value value, const Body& body) {
    if (is_written()) thread_->ring.put(kind, static_cast<std::uint64_t>(value), body);
  }
  template <class Value, class Body>
  void add(Kind kind, Value value, const Body& body, std::string_view tail) {
    if (is_written())
      thread_->ring.put_parts(kind, static_cast<std::uint64_t>(value), {bytes_of(&body), tail});
  }
  // For the totals per function, should the timeline have stopped.
  MPIWHY_HOT void count_bytes(std::uint64_t sent, std::uint64_t received) {
    sent_ += sent;
    received_ += received;
  }

  MPIWHY_HOT void made_request(Handle request, bool persistent, bool receives) {
    add(Kind::request, persistent, request);
    RequestNotes::Note& note = request_notes[request];
    note.receiver = receives ? thread_->call.function : 0;
    note.persistent = persistent;
    if (!persistent) return;
    note.sent = std::exchange(sent_, 0);
    note.received = std::exchange(received_, 0);
  }
  // Open MPI may swap a persistent request's handle for another when it starts.
  void started(Handle before, Handle after);
  MPIWHY_HOT void completed(const journal::Completion& completion, std::uint64_t bytes) {
    if (is_written())
      add(Kind::completed, bytes, completion);
    else if (state_ == State::in_totals)
      count_completion(completion.request, bytes);
  }

  // Says what the call is about to wait for, in case the job is killed meanwhile.
  MPIWHY_HOT journal::Waiting& waits_for(std::int32_t peer, Handle communicator) {
    journal::Waiting& waiting = thread_->ring.header().waiting;
    waiting.site = thread_->call.site;
    waiting.peer = peer;
    waiting.communicator = communicator;
    waiting.request_count = 0;
    return waiting;
  }

 private:
  enum class State : std::uint8_t {
    passed_on,
    written,
    held_back,    // a poll that is folded if it fails
    untimed,      // the same, without a reading of the clock
    to_be_timed,  // a query that has been counted
    in_totals,    // the timeline has stopped
  };

  MPIWHY_HOT bool is_written() const { return __builtin_expect(state_ == State::written, 1); }

  MPIWHY_HOT void begin(Thread* thread, std::uint32_t function, Caller caller) noexcept {
    if (!thread || !is_up_to_date(*thread) || thread->ring.written() >= thread->review_at ||
        trait_ == Trait::boundary) [[unlikely]] {
      state_ = begin_unusual(function, caller, own_frame(), trait_);
      thread_ = static_cast<Thread*>(mpiwhy_thread.recorder);
      return;
    }
    const std::uint32_t site = thread->sites.find(function, caller, own_frame());
    if (site == Sites::not_the_applications) [[unlikely]]
      return;
    thread_ = thread;
    const QueryWay way = trait_ == Trait::query ? count_query(*thread, site, caller) : QueryWay::recorded;
    thread->call.function = function;
    thread->call.site = site;
    if (way == QueryWay::counted) return;
    if (way == QueryWay::counted_and_timed) {
      state_ = State::to_be_timed;
    } else if (trait_ == Trait::poll) {
      repeats_ = &thread->sites.repeats_of(site);
      state_ = __builtin_expect(thread->polls.goes_on_untimed(*repeats_), 1) ? State::untimed
               : thread->begin_poll()                                        ? State::held_back
                                                                             : State::written;
    } else {
      thread->call.entered = thread->stamp();
      state_ = State::written;
    }
    if (state_ == State::written) thread->put_enter();
  }

  [[gnu::cold]] static State begin_unusual(std::uint32_t function, Caller caller, Address frame,
                                           Trait trait) noexcept;
  static void end_unusual(Thread& thread, State state, journal::Outcome outcome, std::uint64_t sent,
                          std::uint64_t received) noexcept;
  static void count_completion(Handle request, std::uint64_t bytes) noexcept;

  void* next_;
  Address stack_;
  Thread* thread_ = nullptr;
  const Repeats* repeats_ = nullptr;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  Trait trait_;
  State state_ = State::passed_on;
  journal::Outcome outcome_;
};

}  // namespace mpiwhy::interposer
