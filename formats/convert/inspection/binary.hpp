#pragma once

#include <map>

#include "formats/base/inspection.hpp"
#include "formats/convert/inspection/function.hpp"
#include "formats/convert/symbols/unwind_table.hpp"

namespace mpiwhy::formats::convert {

// The code of a program or library, and what its symbols give away. Addresses are the file's own.
class Binary {
 public:
  explicit Binary(const UnwindTable& table);

  struct Routine {
    Function function;
    bool is_unoptimized = false;
    Waste instrumented{};
  };
  // Null for the first few looks at a large function, most of which are never seen again; and if there is no
  // room for so many more instructions.
  Routine* routine_at(std::uint64_t start, std::size_t room);
  std::size_t decoded_instructions() const { return decoded_instructions_; }
  // With the loops that were found, by their memory.
  std::size_t held_instructions() const;
  void forget_routines();
  // Of a function that is waste from end to end: an instrumentation's own, or a reference library's.
  Waste waste_of(std::uint64_t start) const;

 private:
  bool is_coverage_counter(std::uint64_t address);
  Waste instrumentation_at(std::uint64_t target) const;

  const UnwindTable& table_;
  std::map<std::uint64_t, Waste> marked_;            // functions, and the slots through which they are called
  std::map<std::uint64_t, std::uint64_t> counters_;  // of coverage: where each array begins, by its end
  std::optional<bool> has_coverage_;
  std::map<std::uint64_t, Routine> routines_;
  std::map<std::uint64_t, int> looks_;
  std::size_t decoded_instructions_ = 0;
};

}  // namespace mpiwhy::formats::convert
