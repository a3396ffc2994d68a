#pragma once

#include <set>
#include <unordered_map>

#include "formats/convert/symbols/rank_paths.hpp"
#include "formats/convert/symbols/runtime_calls.hpp"

namespace mpiwhy::formats::convert {

// In the file's own addresses.
struct CodePosition {
  const UnwindTable* table = nullptr;  // null for code without a file
  std::uint64_t function = 0, address = 0;
};

// Turns a rank's stacks into paths. It must see the journal's items in their order.
class Unwinder {
 public:
  explicit Unwinder(RankPaths& paths) : paths_(paths) {}

  void add_mapping(const journal::Mapping& mapping, const std::string& path);
  // Appends to `frames`, innermost first, for as far as the stack can be followed.
  void unwind(const journal::Stack& stack, std::span<const journal::Word> changed_slots,
              std::vector<journal::Frame>& frames);
  // The first few of the stack that was unwound last.
  std::span<const CodePosition> innermost() const { return innermost_; }
  // Whether that stack's innermost code, the C library aside, is the recorder's.
  bool is_in_recorder() const { return is_in_recorder_.value_or(false); }
  CodePosition position_of(std::uint64_t address);

 private:
  struct Code {
    journal::Mapping mapping;
    std::string path;
  };
  struct Step {
    journal::Frame frame;  // a whole function, unless its file has lines
    Unwinding unwinding;
    bool in_c_library;
    const UnwindTable* table;
    bool in_gpu_runtime;
    bool in_recorder;

    CodePosition position() const { return {table, unwinding.function, unwinding.instruction}; }
  };

  const Step* step_at(std::uint64_t address);
  journal::Frame innermost_frame(const Step& step);
  std::optional<journal::Frame> lost_entry(const Step& inner, const Step& outer);

  RankPaths& paths_;
  std::map<std::uint64_t, Code> code_;  // by where it ends
  std::map<std::string, UnwindTable> tables_;
  std::map<const UnwindTable*, RuntimeCalls> runtime_calls_;
  std::unordered_map<std::uint64_t, Step> steps_;
  std::map<journal::Frame, std::set<std::uint64_t>> instructions_;  // that samples are kept at, by function
  std::unordered_map<std::uint64_t, journal::Word> slots_;
  std::vector<CodePosition> innermost_;
  std::optional<bool> is_in_recorder_;
};

}  // namespace mpiwhy::formats::convert
