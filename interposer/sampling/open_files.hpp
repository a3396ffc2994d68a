#pragma once

// Which files the application reads and writes. Its calls are not wrapped: we look at its descriptors now and
// then, in /proc, and open none of its files.

#include <map>
#include <optional>
#include <set>

#include "interposer/storage/ring.hpp"

namespace mpiwhy::interposer {

class OpenFiles {
 public:
  explicit OpenFiles(Ring& ring) : ring_(ring) {}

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
    std::int64_t position = 0, size = 0, changed_ns = 0;
  };

  static std::optional<File> data_file_at(int descriptor, std::string path);
  std::map<int, File> list(bool is_thorough);
  void write(const File& file, const journal::FileUse& use);

  Ring& ring_;
  std::map<int, File> open_;
  std::map<int, std::uint64_t> system_call_ns_;  // by descriptor
  std::set<int> others_;                         // descriptors of sockets, pipes and devices
  std::int64_t next_look_ns_ = 0, next_listing_ns_ = 0;
  int quiet_looks_ = looks_to_calm_down;
  bool has_looked_ = false;
};

}  // namespace mpiwhy::interposer
