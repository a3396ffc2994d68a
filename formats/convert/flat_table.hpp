#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "formats/journal/hash.hpp"

namespace mpiwhy::formats::convert {

// A hash table of 64-bit keys that only grows. The converter looks up several handles for each call, and
// std::unordered_map's division was its largest cost. A new key may move the other values.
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

 private:
  struct Slot {
    std::uint64_t key = 0;
    bool used = false;
    Value value{};
  };

  std::size_t place_of(std::uint64_t key) const {
    std::size_t place = journal::home_place(key, bits_);
    while (slots_[place].used && slots_[place].key != key)
      place = (place + 1) & ((std::size_t{1} << bits_) - 1);
    return place;
  }

  [[gnu::noinline]] Value& insert(std::uint64_t key) {
    if (2 * ++count_ > slots_.size()) {
      for (Slot& old : std::exchange(slots_, std::vector<Slot>(std::size_t{1} << ++bits_))) {
        if (old.used) slots_[place_of(old.key)] = std::move(old);
      }
    }
    return (slots_[place_of(key)] = {key, true}).value;
  }

  unsigned bits_ = 4;
  std::size_t count_ = 0;
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << bits_);
};

}  // namespace mpiwhy::formats::convert
