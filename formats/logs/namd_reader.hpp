#pragma once

#include "formats/logs/line.hpp"

namespace mpiwhy::formats::logs {

// Collects NAMD's runs from a log's lines. A file may hold whole logs one after another, or only some lines.
class NamdReader {
 public:
  explicit NamdReader(Log& log) : log_(log) {}

  // `next` is needed where a mail program has folded a line.
  void read(const Line& line, std::string_view text, std::string_view next);
  void finish();

 private:
  bool read_speed(const Line& line);
  bool read_timing(const Line& line);
  void read_setting(const Line& line);
  void end_run();

  Log& log_;
  NamdRun run_;
  std::size_t damaged_lines_ = 0;
  std::size_t first_damaged_line_ = 0;
};

}  // namespace mpiwhy::formats::logs
