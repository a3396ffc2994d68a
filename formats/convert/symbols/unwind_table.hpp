#pragma once

#include <optional>
#include <span>
#include <vector>

#include "formats/convert/symbols/module_file.hpp"

struct Dwarf_CFI_s;

namespace mpiwhy::formats::convert {

// Where to find a value of the calling frame: a base and an offset, which may then be read from the stack.
struct RegisterRule {
  enum class Base : std::uint8_t { unknown, sp, fp, lr, frame };  // `frame` is the caller's stack pointer
  Base base{};
  std::int64_t offset = 0;
  bool is_stored = false;
};

// How to leave a function from one of its instructions.
struct Unwinding {
  std::uint64_t function = 0;  // where it starts, in the file's own addresses
  RegisterRule frame, return_address, fp;
  std::uint64_t instruction = 0;  // likewise
  bool has_line = false;
};

// The call frame information of one file. libdw's own unwinder would work each frame out anew, for each
// sample.
class UnwindTable {
 public:
  explicit UnwindTable(const journal::Module& module);

  Unwinding at(std::uint64_t file_offset) const;
  const ModuleFile& file() const { return file_; }
  // From a function's start to the next one's; 0 if no function is known to start there.
  std::uint64_t room_of(std::uint64_t function) const;

 private:
  std::optional<std::uint64_t> function_around(std::uint64_t address) const;

  ModuleFile file_;
  bool has_lines_;
  Dwarf_CFI_s* frames_ = nullptr;
  std::uint64_t index_address_ = 0;
  std::span<const std::array<std::int32_t, 2>> index_;  // of functions and their entries, from that address
};

// For code without a file: the kernel's vDSO, and what a compiler made at run time.
Unwinding by_frame_pointer();

}  // namespace mpiwhy::formats::convert
