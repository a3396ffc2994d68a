#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/journal/reader.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace mpiwhy::formats::convert {

// Without debug information the file is "library+0xoffset" and the line 0; without symbols, so is the
// function.
struct SourcePlace {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
};

// Names the addresses of one program or library. If the file has changed since the run, it is not believed.
class Symbols {
 public:
  explicit Symbols(const journal::Module& module);

  SourcePlace place_of_call(std::uint64_t return_offset) const;

 private:
  struct Function {
    std::uint64_t begin, end;
    int preference;  // among several names of one function
    const char* name;
  };

  void index_functions();
  std::string symbol_around(std::uint64_t address) const;

  std::string name_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::vector<Function> functions_;  // by address
};

}  // namespace mpiwhy::formats::convert
