#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "formats/journal/hash.hpp"
#include "formats/journal/header.hpp"

namespace mpiwhy::interposer {

// The sizes of the usual predefined datatypes, once MPI has been asked. Those are never freed, so their
// handles keep their meaning. An entry is one word, the handle above the size, so threads share them without
// a lock.
class TypeSizes {
 public:
  using Handle = formats::journal::Handle;

  // 0 if it is not known.
  std::uint64_t find(Handle type) const {
    const std::uint64_t size = entries_[place_of(type)].load(std::memory_order_relaxed) ^ type << size_bits;
    return size < 1U << size_bits ? size : 0;
  }
  void remember(Handle type, std::uint64_t size) {
    entries_[place_of(type)].store(type << size_bits | size, std::memory_order_relaxed);
  }

  static constexpr unsigned size_bits = 6;

 private:
  static constexpr unsigned place_bits = 8;
  static std::size_t place_of(Handle type) { return formats::journal::home_place(type, place_bits); }

  std::array<std::atomic<std::uint64_t>, 1U << place_bits> entries_;
};

inline TypeSizes type_sizes;

}  // namespace mpiwhy::interposer
