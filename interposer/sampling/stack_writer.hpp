#pragma once

#include <bitset>
#include <vector>

#include "interposer/host/mappings.hpp"
#include "interposer/sampling/snapshots.hpp"
#include "interposer/storage/ring.hpp"

namespace mpiwhy::interposer {

// Puts into a journal what the converter needs to unwind snapshots: where code is mapped, and the few words
// of each stack that can matter.
class StackWriter {
 public:
  explicit StackWriter(Ring& ring) : ring_(ring) {}

  // Before each batch of snapshots.
  void note_time();
  // A snapshot that is in unknown code does that by itself.
  void look_for_new_code();
  void write(const Snapshot& snapshot, std::uint32_t thread);
  // Of one that has been written: whether its innermost code, the C library aside, is such a library's.
  bool is_in_gpu_runtime(const Snapshot& snapshot) const;

 private:
  static constexpr journal::Word bytes_of_bit = 1 << 20;

  struct Slot {
    journal::Word address, value;
  };

  void read_mappings();
  // Most words of a stack that lie among the libraries are data, and one bit says so.
  bool is_code(journal::Word address) const {
    return may_be_code_[bit_of(address)] && mapping_around(mappings_, address) != nullptr;
  }
  std::size_t bit_of(journal::Word address) const { return address / bytes_of_bit % may_be_code_.size(); }
  Ticks ticks_at(std::int64_t monotonic_ns) const;

  Ring& ring_;
  CodeMappings mappings_;
  std::bitset<8192> may_be_code_;
  bool mappings_are_fresh_ = false, has_gpu_runtime_ = false;
  std::uint32_t unloads_seen_ = 0;
  std::int64_t next_look_ns_ = 0;
  std::vector<Slot> slots_written_ = std::vector<Slot>(4096);  // some of them
  std::vector<journal::Word> changes_;
  journal::ClockReading earlier_{}, latest_{};
};

}  // namespace mpiwhy::interposer
