#include "interposer/sampling/subnormals.hpp"

#ifdef __x86_64__

#include <xmmintrin.h>

#include <algorithm>

#include "interposer/host/clock.hpp"

namespace mpiwhy::interposer {
namespace {

template <class Operation>
std::uint64_t time_operation(double operand, const Operation& operation) {
  constexpr int tries = 3, turns = 256;
  std::int64_t least_ns = INT64_MAX;
  for (int attempt = 0; attempt < tries; ++attempt) {
    const std::int64_t began_ns = read_nanoseconds(CLOCK_MONOTONIC);
    for (int turn = 0; turn < turns; ++turn) {
      double value = operand, other = 0.7;
      asm volatile("" : "+x"(value), "+x"(other));
      value = operation(value, other);
      asm volatile("" : : "x"(value));
    }
    least_ns = std::min(least_ns, read_nanoseconds(CLOCK_MONOTONIC) - began_ns);
  }
  return least_ns;
}

}  // namespace

std::optional<journal::Subnormals> subnormals_in(const mcontext_t& machine) {
  constexpr unsigned denormals_are_zero = 0x40;
  if (!machine.fpregs) return std::nullopt;
  journal::Subnormals found{};
  // Without the flag, what looks like one is an integer, or was never computed with.
  if ((machine.fpregs->mxcsr & (denormals_are_zero | denormal_operand)) != denormal_operand) return found;
  const auto is_float = [](std::uint32_t bits) { return (bits << 1) - 1 < (1U << 24) - 1; };
  const auto is_double = [](std::uint32_t low, std::uint32_t high) {
    return high << 1 >> 21 == 0 && (high << 1 | low) != 0;
  };
  for (unsigned number = 0; number < 16; ++number) {
    const auto& words = machine.fpregs->_xmm[number].element;
    const unsigned bit = 1U << number;
    if (is_double(words[0], words[1])) found.first_double |= bit;
    if (is_double(words[0], words[1]) || is_double(words[2], words[3])) found.any_double |= bit;
    if (is_float(words[0])) found.first_float |= bit;
    if (std::ranges::any_of(words, is_float)) found.any_float |= bit;
  }
  return found;
}

journal::SubnormalCost time_subnormals() {
  constexpr double subnormal = 1e-310;
  _mm_setcsr(_MM_MASK_MASK);
  return {time_operation(1, std::multiplies()), time_operation(subnormal, std::multiplies()),
          time_operation(1, std::divides()), time_operation(subnormal, std::divides())};
}

}  // namespace mpiwhy::interposer

#else

namespace mpiwhy::interposer {
std::optional<formats::journal::Subnormals> subnormals_in(const mcontext_t&) { return std::nullopt; }
formats::journal::SubnormalCost time_subnormals() { return {}; }
}  // namespace mpiwhy::interposer

#endif
