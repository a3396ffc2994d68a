#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string>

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

  const std::string& path() const { return path_; }
  Dwfl_Module* module() const { return module_; }  // null if it cannot be used
  Elf* elf() const;
  // At one of its own addresses; fewer where its segment ends.
  std::span<const std::uint8_t> bytes_at(std::uint64_t address, std::uint64_t count) const;

  // Of the C library's, whose lines would need megabytes of debug information unpacked, for each job.
  bool is_glibcs() const;
  // In itself or in a separate debug file. It reads neither's debug information.
  bool has_lines() const;

 private:
  std::string path_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
};

// In hexadecimal; empty if unknown.
std::string build_id_of(const journal::Module& module);

}  // namespace mpiwhy::formats::convert
