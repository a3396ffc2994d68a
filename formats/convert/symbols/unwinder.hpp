#pragma once

#include <unordered_map>

#include "formats/convert/symbols/rank_paths.hpp"
#include "formats/convert/symbols/unwind_table.hpp"

namespace mpiwhy::formats::convert {

// Turns a rank's stacks into paths of whole functions. It must see the journal's items in their order.
class Unwinder {
 public:
  explicit Unwinder(RankPaths& paths) : paths_(paths) {}

  void add_mapping(const journal::Mapping& mapping, const std::string& path);
  // Appends to `frames`, innermost first, for as far as the stack can be followed.
  void unwind(const journal::Stack& stack, std::span<const journal::Word> changed_slots,
              std::vector<journal::Frame>& frames);

 private:
  struct Code {
    journal::Mapping mapping;
    std::string path;
  };
  struct Step {
    journal::Frame function;
    Unwinding unwinding;
    bool in_c_library;
  };

  const Step* step_at(std::uint64_t address);

  RankPaths& paths_;
  std::map<std::uint64_t, Code> code_;  // by where it ends
  std::map<std::string, UnwindTable> tables_;
  std::unordered_map<std::uint64_t, Step> steps_;
  std::unordered_map<std::uint64_t, journal::Word> slots_;
};

}  // namespace mpiwhy::formats::convert
