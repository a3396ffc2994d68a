#pragma once

#include "interposer/core/thread.hpp"

namespace mpiwhy::interposer {

using journal::Handle;
using journal::Kind;

enum class Trait : std::uint8_t {
  ordinary,
  poll,      // may be folded, unless found_something() is called
  defining,  // makes or frees a handle that later calls need, so it is kept during a pause
  boundary,  // begins or ends the run: always has scheduler samples
};

// One MPI call, from construction to destruction. It must be made in the handler that the application's call
// jumps to. It is false if the call is only to be passed on: nested in another, or not being recorded.
class Call {
 public:
  [[gnu::always_inline]] explicit Call(Trait trait = Trait::ordinary) {
    begin({reinterpret_cast<Address>(__builtin_return_address(0)),
           reinterpret_cast<Address>(__builtin_dwarf_cfa())},
          trait);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { end(); }

  explicit operator bool() const { return state_ != State::passed_on; }

  // Makes the real call.
  template <class Result = int, class... Arguments>
  Result forward(Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(next_)(arguments...);
  }
  // Whether MPI's result is success. If not, the converter drops what was added.
  bool succeeded(int result) {
    if (result != 0) outcome_ = journal::Outcome::failed;
    return result == 0;
  }
  void found_something() {
    outcome_ = journal::Outcome::done;
    if (state_ == State::held_back) write_held_enter();
  }

  template <class Value, class Body>
  void add(Kind kind, Value value, const Body& body) {
    if (state_ == State::written) thread_->ring.put(kind, static_cast<std::uint64_t>(value), body);
  }
  template <class Value, class Body>
  void add(Kind kind, Value value, const Body& body, std::string_view tail) {
    if (state_ == State::written)
      thread_->ring.put_parts(kind, static_cast<std::uint64_t>(value), {bytes_of(&body), tail});
  }
  // For the totals per function, should the timeline have stopped.
  void count_bytes(std::uint64_t sent, std::uint64_t received) {
    sent_ += sent;
    received_ += received;
  }

  void made_request(Handle request, bool persistent, bool receives);
  // Open MPI may swap a persistent request's handle for another when it starts.
  void started(Handle before, Handle after);
  void completed(const journal::Completion& completion, std::uint64_t bytes) {
    if (state_ == State::counted) count_completion(completion, bytes);
    add(Kind::completed, bytes, completion);
  }

  // Says what the call is about to wait for, in case the job is killed meanwhile.
  journal::Waiting& waits_for(std::int32_t peer, Handle communicator) {
    journal::Waiting& waiting = thread_->ring.header().waiting;
    waiting.site = site_;
    waiting.peer = peer;
    waiting.communicator = communicator;
    waiting.request_count = 0;
    return waiting;
  }

 private:
  enum class State : std::uint8_t { passed_on, written, held_back, counted };

  void begin(Caller caller, Trait trait) noexcept;
  void begin_unusual(Caller caller) noexcept;
  void end() noexcept;
  void end_unusual() noexcept;
  void write_held_enter() noexcept;
  void count_completion(const journal::Completion& completion, std::uint64_t bytes) noexcept;

  void* next_;
  Thread* thread_;
  Ticks entered_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  std::uint32_t function_;
  std::uint32_t site_;
  Trait trait_;
  State state_;
  journal::Outcome outcome_;
};

}  // namespace mpiwhy::interposer
