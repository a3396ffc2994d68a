#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "formats/journal/reader.hpp"

struct Dwfl;
struct Elf;
struct Dwfl_Module;

namespace mpiwhy::formats::convert {

template <class Value>
using Malloced = std::unique_ptr<Value, decltype(&std::free)>;

// A program or library, open for reading. If the file has changed since the run, it is not believed.
class ModuleFile {
 public:
  explicit ModuleFile(const journal::Module& module);

  Dwfl_Module* module() const { return module_; }  // null if it cannot be used
  Elf* elf() const;

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
};

// In hexadecimal; empty if unknown.
std::string build_id_of(const journal::Module& module);

// Names the addresses of one program or library. Without debug information a call's file is
// "library+0xoffset" and its line 0; without symbols, that is the function's name too.
class Symbols {
 public:
  explicit Symbols(const journal::Module& module);

  Place place_of_call(std::uint64_t return_offset) const;
  Place place_of_function(std::uint64_t start) const;

 private:
  struct Function {
    std::uint64_t begin, end;
    int preference;  // among several names of one function
    const char* name;
  };

  void index_functions();
  std::string symbol_around(std::uint64_t address) const;
  std::string offset_text(std::uint64_t address) const;

  std::string path_;
  ModuleFile file_;
  Dwfl_Module* module_;
  std::vector<Function> functions_;  // by address
};

}  // namespace mpiwhy::formats::convert
