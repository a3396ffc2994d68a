#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

namespace mpiwhy::formats::otf2 {

// From a definition's id to an index of ours. Most tools count ids from 0; EZTrace spreads them over 32 bits.
class IdMap {
 public:
  void set(std::uint64_t id, std::uint32_t index) {
    if (id >= dense_ids) {
      sparse_[id] = index;
      return;
    }
    if (id >= dense_.size()) dense_.resize(id + 1, absent);
    dense_[id] = index;
  }

  // Out of line, returning the optional costs more than the search.
  [[gnu::always_inline]] std::optional<std::uint32_t> find(std::uint64_t id) const {
    const std::uint32_t index = id < dense_.size() ? dense_[id] : sparse_.empty() ? absent : find_sparse(id);
    if (index == absent) return std::nullopt;
    return index;
  }

 private:
  [[gnu::noinline]] std::uint32_t find_sparse(std::uint64_t id) const {
    const auto found = sparse_.find(id);
    return found == sparse_.end() ? absent : found->second;
  }
  static constexpr std::uint64_t dense_ids = 1U << 22U;
  static constexpr std::uint32_t absent = UINT32_MAX;
  std::vector<std::uint32_t> dense_;
  std::unordered_map<std::uint64_t, std::uint32_t> sparse_;
};

}  // namespace mpiwhy::formats::otf2
