#pragma once

// Reads a loaded object's .eh_frame, for the frames of calls in compiled code. The unwinding libraries find
// it under the loader's lock, and read the stack unchecked or through a descriptor.

#include <array>
#include <cstdint>

#include "interposer/host/mappings.hpp"

namespace mpiwhy::interposer {

// What a frame's place is worked out from. Compilers use a second pointer in frames that are both aligned and
// of varying size.
enum class Base : std::uint8_t {
  frame_pointer,
  second_pointer,
  stack_pointer,
  callers_stack,
  unknown,
  unchanged
};

struct FramePlace {
  Base base = Base::unchanged;
  std::int32_t offset = 0;
};

// How to get from a frame to its caller's.
struct FrameRule {
  FramePlace callers_stack{Base::unknown};
  bool is_stack_stored = false;  // that place holds the caller's stack pointer, instead of being it
  FramePlace return_address;
  std::array<FramePlace, 2> pointers;  // where the caller's are saved, by Base
};

// `index` is the object's .eh_frame_hdr. The rule is unknown if it has none for the instruction.
FrameRule frame_rule_at(Address instruction, Address index);

}  // namespace mpiwhy::interposer
