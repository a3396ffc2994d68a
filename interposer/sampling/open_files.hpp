#pragma once

// Which files the application reads and writes. Its calls are not wrapped: we look at its descriptors now and
// then, in /proc, and open none of its files.

#include <map>
#include <optional>
#include <set>

#include "interposer/host/clock.hpp"
#include "interposer/storage/ring.hpp"

namespace mpiwhy::interposer {

class OpenFiles {
 public:
  explicit OpenFiles(Ring& ring) : ring_(ring), created_ns_(read_nanoseconds(CLOCK_REALTIME_COARSE)) {}

  // Of a snapshot in a system call, whose first argument may be a descriptor.
  void note_system_call(std::uint64_t argument, std::int64_t ns);
  // Does nothing if the last look was too dear to be repeated yet.
  void look(bool is_last);
  // Files come and go, and so are worth more looks.
  bool is_busy() const { return quiet_looks_ < looks_to_calm_down; }

 private:
  static constexpr int looks_to_calm_down = 20;

  struct File {
    std::string path;
    bool reads = false, writes = false;
    bool is_output = false;  // Fortran opens its inputs for writing too
    std::int64_t position = 0, size = 0, changed_ns = 0;
  };

  void read_size_and_time(const std::string& path, File& file);
  std::optional<File> data_file_at(int descriptor, std::string path);
  std::map<int, File> list(bool is_thorough);
  bool is_output(const File& file) const;
  void write(const File& file, const journal::FileUse& use);

  Ring& ring_;
  std::map<int, File> open_;
  std::map<int, std::uint64_t> system_call_ns_;  // by descriptor
  std::set<int> others_;                         // descriptors of sockets, pipes and devices
  std::int64_t created_ns_, looked_ns_ = 0;      // by the clock of files' times
  std::int64_t waited_ns_ = 0;                   // for file systems, in the latest look
  std::int64_t next_look_ns_ = 0, next_listing_ns_ = 0;
  int quiet_looks_ = looks_to_calm_down;
  bool has_looked_ = false;
};

}  // namespace mpiwhy::interposer
