#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/convert/symbols/hidden_names.hpp"
#include "formats/convert/symbols/source_lines.hpp"

namespace mpiwhy::formats::convert {

struct NamedFrame {
  Place place;
  SourceLine declared;  // where its function begins
  bool is_inlined = false;
};

// Names the addresses of one program or library. Without debug information a call's file is
// "library+0xoffset" and its line 0; without symbols, that is the function's name too.
class Symbols {
 public:
  explicit Symbols(const journal::Module& module);

  // Innermost first; more than one where functions were inlined.
  std::vector<NamedFrame> frames_of_call(std::uint64_t return_offset);
  Place place_of_function(std::uint64_t start) const;

 private:
  struct Function {
    std::uint64_t begin, end;
    int preference;  // among several names of one function
    const char* name;
  };

  void index_functions();
  std::string symbol_around(std::uint64_t address) const;
  std::string name_at(std::uint64_t address) const;
  std::string offset_text(std::uint64_t address) const;

  ModuleFile file_;
  SourceLines lines_;
  std::vector<Function> functions_;  // by address
  HiddenNames hidden_;
  bool is_fortran_ = false;
};

}  // namespace mpiwhy::formats::convert
