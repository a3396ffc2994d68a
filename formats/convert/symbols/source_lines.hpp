#pragma once

#include <map>
#include <vector>

#include "formats/convert/symbols/module_file.hpp"

namespace mpiwhy::formats::convert {

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;
};

// A function that an address is in, by the debug information.
struct Scope {
  std::string name, linkage_name;
  SourceLine at, declared;
  bool is_inlined = false;
};

// libdw would walk a whole unit for each address. This walks it once.
class SourceLines {
 public:
  explicit SourceLines(Dwfl_Module* module) : module_(module) {}

  // The functions that were inlined there, innermost first, and then the one that holds them. Empty if
  // unknown.
  std::vector<Scope> scopes_at(std::uint64_t address);

  struct Range {
    std::uint64_t begin, end;
    std::uint64_t entry;  // its offset in the debug information
  };

 private:
  Dwfl_Module* module_;
  std::map<std::uint64_t, std::vector<Range>> functions_;  // by unit, sorted
};

}  // namespace mpiwhy::formats::convert
