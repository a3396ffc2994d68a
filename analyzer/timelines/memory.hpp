#pragma once

#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

// Throws InputError if the ranks [first, end) need more memory than this process may use.
void require_memory_for(const Definitions& definitions, Rank first, Rank end);

// Asks for huge pages under a large array, since page faults are a fifth of the time to read a trace.
void prefer_huge_pages(void* start, std::size_t bytes);

template <typename Item>
void reserve_huge(std::vector<Item>& items, std::size_t count) {
  items.reserve(count);
  prefer_huge_pages(items.data(), count * sizeof(Item));
}

}  // namespace mpiwhy
