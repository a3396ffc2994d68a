#pragma once

#include <vector>

#include "interposer/sampling/loaded_code.hpp"

namespace mpiwhy::interposer {

struct Caller {
  Address return_address;
  Address stack;  // the caller's stack pointer
};

struct StackWord {
  Address slot;
  Address value;
};

// Goes up the calling thread's frames, from the caller of a handler.
class StackWalk {
 public:
  // `frame` is the handler's, which begins with the caller's frame pointer.
  StackWalk(LoadedCode& code, Caller caller, Address frame);

  // Moves to the caller's caller. False if the tables do not say where that is.
  bool go_up();

  Caller caller() const { return caller_; }
  // Null only for the first caller.
  const LoadedObject* object() const { return calling_.object; }
  // All that the walk depended on, in its order. So on any stack, while the words before one are the same,
  // that one lies in a frame that lives.
  const std::vector<StackWord>& words_read() const { return words_; }

 private:
  Address address_of(FramePlace place, Address callers_stack);
  Address read(Address slot);

  LoadedCode& code_;
  Caller caller_;
  CallingCode calling_;
  Address lowest_slot_;
  Address readable_page_;
  std::array<Address, 2> pointer_slots_;  // by Base; 0 if it is not known
  std::vector<StackWord> words_;
};

}  // namespace mpiwhy::interposer
