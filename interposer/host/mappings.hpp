#pragma once

// Where code is, by /proc. Asking the loader takes a lock, which the application may hold while it waits for
// us, and which a child of fork() would inherit.

#include <cstdint>
#include <string>
#include <vector>

namespace mpiwhy::interposer {

using Address = std::uintptr_t;

struct CodeMapping {
  Address begin, end;
  std::uint64_t file_offset;
  Address file_start;  // where the file's first page is mapped; 0 if it is not
  std::uint64_t inode;
  std::string path;  // or a name such as "[vdso]"; empty for generated code

  bool operator==(const CodeMapping&) const = default;
};

// Ascending.
using CodeMappings = std::vector<CodeMapping>;
CodeMappings read_code_mappings();

// Null if there is none.
const CodeMapping* mapping_around(const CodeMappings& mappings, Address address);

// Whether a word can be read there without a fault.
bool is_readable(Address address);
inline constexpr Address smallest_page = 4096;

}  // namespace mpiwhy::interposer
