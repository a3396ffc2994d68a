#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/cli/command_line.hpp"

namespace mpiwhy::cli {

// The file that -o names; empty for standard output. Refuses one that is, or belongs to, an input.
std::optional<std::string> output_path(const CommandLine& line);

// A file or standard output, on which every failure throws. Only close() shows that all was written.
class Sink {
 public:
  explicit Sink(const std::optional<std::string>& path);
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  ~Sink();

  void write(std::string_view text);
  void close();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::FILE* file_;
};

}  // namespace mpiwhy::cli
