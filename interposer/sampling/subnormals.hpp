#pragma once

// Subnormal numbers, on x86-64. Elsewhere none are seen.

#include <ucontext.h>

#include <optional>

#include "formats/journal/items.hpp"

namespace mpiwhy::interposer {

inline constexpr unsigned denormal_operand = 2;  // a flag in MXCSR

// Whether the calling thread has computed with one since it last cleared its flags.
inline bool has_met_subnormals() {
#ifdef __x86_64__
  return (__builtin_ia32_stmxcsr() & denormal_operand) != 0;
#else
  return false;
#endif
}

// Of an interrupted thread. Fit for a signal handler.
std::optional<formats::journal::Subnormals> subnormals_in(const mcontext_t& machine);

// Only for a thread of our own, as it resets the floating-point state.
formats::journal::SubnormalCost time_subnormals();

}  // namespace mpiwhy::interposer
