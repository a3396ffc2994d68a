#pragma once

// An OpenCL loader jumps into its driver, and so do the entry points of other GPU runtimes. That leaves no
// frame with the name that the program called. But the program's call instruction still leads to that name.

#include <map>

#include "formats/convert/symbols/unwind_table.hpp"

namespace mpiwhy::formats::convert {

// Of one file, in its own addresses. It reads x86-64's code only.
class RuntimeCalls {
 public:
  explicit RuntimeCalls(const UnwindTable& table);

  // The function of another file that the call before this address leads to; empty if that cannot be told.
  std::string_view callee_before(std::uint64_t return_address);
  bool defines(std::string_view name, std::uint64_t function) const;

 private:
  std::optional<std::uint64_t> target_of(std::uint64_t instruction, std::string_view opcode) const;
  std::string_view imported_at(std::optional<std::uint64_t> slot) const;
  std::string_view behind_stub(std::uint64_t stub) const;
  std::string_view tail_call_in(std::uint64_t function) const;

  const UnwindTable& table_;
  std::map<std::uint64_t, std::string_view> slots_, callees_;
  std::map<std::string_view, std::uint64_t> functions_;
};

}  // namespace mpiwhy::formats::convert
