#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "formats/journal/hash.hpp"

namespace mpiwhy::formats::journal {

// A hash table of 64-bit keys that only grows. Several handles are looked up for each call, and
// std::unordered_map's division was the largest cost. A new key may move the other values.
template <class Value>
class FlatTable {
 public:
  const Value* find(std::uint64_t key) const {
    const Slot& slot = slots_[place_of(key)];
    return slot.used ? &slot.value : nullptr;
  }

  Value& operator[](std::uint64_t key) {
    Slot& slot = slots_[place_of(key)];
    return slot.used ? slot.value : insert(key);
  }

  std::size_t size() const { return count_; }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Slot& slot : slots_) {
      if (slot.used) visit(slot.key, slot.value);
    }
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    bool used = false;
    Value value{};
  };

  std::size_t place_of(std::uint64_t key) const {
    std::size_t place = home_place(key, bits_);
    while (slots_[place].used && slots_[place].key != key)
      place = (place + 1) & ((std::size_t{1} << bits_) - 1);
    return place;
  }

  [[gnu::noinline]] Value& insert(std::uint64_t key) {
    if (2 * ++count_ > slots_.size()) {
      std::vector<Slot> larger(2 * slots_.size());  // may throw, so it comes first
      ++bits_;
      for (Slot& old : std::exchange(slots_, std::move(larger))) {
        if (old.used) slots_[place_of(old.key)] = std::move(old);
      }
    }
    return (slots_[place_of(key)] = {key, true}).value;
  }

  unsigned bits_ = 4;
  std::size_t count_ = 0;
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << bits_);
};

}  // namespace mpiwhy::formats::journal
