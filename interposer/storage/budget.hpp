#pragma once

#include <algorithm>
#include <atomic>
#include <string>

#include "formats/folder/free_space.hpp"
#include "formats/journal/header.hpp"

namespace mpiwhy::interposer {

// How much more a rank may record: within --max-size, and within its share of the disk. All sizes are those
// in the archive, which is larger than the journals. The two exist together while the job converts.
class Budget {
 public:
  void limit_to(std::uint64_t max_size) { max_size_ = static_cast<std::int64_t>(max_size); }
  void share_among(std::uint64_t ranks) { ranks_ = ranks; }
  // For the writer thread: the job's own files may have taken room since the last time.
  void look_at(const std::string& folder);
  bool needs_another_look() const;
  void end() { max_size_ = 0; }

  // The rank's part of the disk that nothing has been set aside from.
  std::int64_t disk_share() const { return disk_share_ - set_aside_; }
  // False if the disk has no room for as many files.
  bool take_files(std::int64_t count) { return (files_ += count) <= most_files_; }
  // For what takes room on the disk, but is not part of --max-size.
  void set_aside(std::uint64_t bytes) { set_aside_ += static_cast<std::int64_t>(bytes); }

  void charge(std::int64_t bytes) { used_ += bytes; }
  // For what a thread may write before it is next charged.
  void reserve(std::int64_t bytes) { reserved_ += bytes; }

  std::int64_t limit() const { return std::min<std::int64_t>(max_size_, disk_share() / 2); }
  std::int64_t used() const { return used_; }
  std::int64_t reserved() const { return reserved_; }
  std::int64_t left() const { return limit() - used_; }
  std::uint64_t ranks() const { return ranks_; }
  formats::journal::Stop what_limits() const {
    return limit() < max_size_ ? formats::journal::Stop::disk_space : formats::journal::Stop::max_size;
  }

 private:
  std::uint64_t ranks_ = 1;
  std::atomic<std::int64_t> max_size_ = 0, disk_share_ = INT64_MAX, set_aside_ = 0;
  std::atomic<std::int64_t> used_ = 0, reserved_ = 0, used_at_look_ = 0;
  std::atomic<std::int64_t> files_ = 0, most_files_ = INT64_MAX;
};

}  // namespace mpiwhy::interposer
