#pragma once

// A function's machine code, and what a thread that is caught in it was doing.

#include <map>

#include "formats/convert/inspection/instruction.hpp"
#include "formats/journal/items.hpp"

namespace mpiwhy::formats::convert {

// One memory operand, as the registers of one moment show it.
struct Access {
  std::uint32_t operand = 0;             // tells it from the function's others
  std::optional<std::uint64_t> address;  // only one that is `is_at_hand` may lack it
  std::optional<std::int64_t> stride;    // from one turn of its loop to the next, if the code fixes that
  bool is_only_written = false;
  bool is_at_hand = false;  // the thread may have been waiting for it
  // How far its loop has taken it from a register that the loop does not change, if it has one.
  std::optional<std::uint64_t> from_fixed_base;
};

class Function {
 public:
  using Index = std::uint32_t;

  explicit Function(std::vector<Instruction> instructions);

  const std::vector<Instruction>& code() const { return code_; }
  std::optional<Index> index_of(std::uint64_t address) const;
  // Those that may have run just before.
  std::vector<Index> before(Index at) const;
  // Those that a branch or jump leads to, each with where it comes from.
  const std::multimap<Index, Index>& targets() const { return targets_; }

  // Of the instructions around `at`, and of the innermost loop through it, by operand. None of a local or
  // global scalar.
  std::vector<Access> accesses(Index at, const journal::GeneralRegisters& registers);
  bool is_in_loop(Index at) { return !loop_through(at).empty(); }
  // Of all the loops that were found so far.
  std::size_t loop_steps() const { return loop_steps_; }

 private:
  // The shortest way from `at` back to it, in the order of running; empty if there is none.
  const std::vector<Index>& loop_through(Index at);
  bool has_choices(const std::vector<Index>& loop) const;
  void add_at_hand(Index at, const journal::GeneralRegisters& registers, std::vector<Access>& found) const;

  std::vector<Instruction> code_;
  std::multimap<Index, Index> targets_;
  std::map<Index, std::vector<Index>> loops_;
  std::size_t loop_steps_ = 0;
};

}  // namespace mpiwhy::formats::convert
