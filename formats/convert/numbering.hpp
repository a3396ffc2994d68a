#pragma once

#include <map>
#include <vector>

#include "formats/convert/summary.hpp"

namespace mpiwhy::formats::convert {

// Gives distinct keys the ids 0, 1, 2... in the order in which they are first seen.
template <class Key>
class Numbering {
 public:
  Id operator[](const Key& key) {
    const auto [place, is_new] = ids_.try_emplace(key, keys_.size());
    if (is_new) keys_.push_back(&place->first);
    return place->second;
  }
  const Key& key(Id id) const { return *keys_[id]; }
  Id size() const { return keys_.size(); }

 private:
  std::map<Key, Id> ids_;
  std::vector<const Key*> keys_;
};

}  // namespace mpiwhy::formats::convert
