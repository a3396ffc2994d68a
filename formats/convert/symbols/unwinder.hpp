#pragma once

#include <set>
#include <unordered_map>

#include "formats/convert/symbols/rank_paths.hpp"
#include "formats/convert/symbols/unwind_table.hpp"

namespace mpiwhy::formats::convert {

// Turns a rank's stacks into paths. It must see the journal's items in their order.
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
    journal::Frame frame;  // a whole function, unless its file has lines
    Unwinding unwinding;
    bool in_c_library;
  };

  const Step* step_at(std::uint64_t address);
  journal::Frame innermost_frame(const Step& step);

  RankPaths& paths_;
  std::map<std::uint64_t, Code> code_;  // by where it ends
  std::map<std::string, UnwindTable> tables_;
  std::unordered_map<std::uint64_t, Step> steps_;
  std::map<journal::Frame, std::set<std::uint64_t>> instructions_;  // that samples are kept at, by function
  std::unordered_map<std::uint64_t, journal::Word> slots_;
};

}  // namespace mpiwhy::formats::convert
