#pragma once

#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

inline constexpr double memory_per_event = 24;

// Of the ranks [first, end). Other tools' counts can be wrong or missing.
double declared_events(const Definitions& definitions, Rank first, Rank end);

// Throws InputError if that many of the trace's events need more memory than this process may use.
void require_memory_for(const Definitions& definitions, double events);

// For the user. Running out of memory shows as several errors, none of which says so.
std::string message_of(const std::exception& error);

// Asks for huge pages under a large array, since page faults are a fifth of the time to read a trace.
void prefer_huge_pages(void* start, std::size_t bytes);

template <typename Item>
void reserve_huge(std::vector<Item>& items, std::size_t count) {
  items.reserve(count);
  prefer_huge_pages(items.data(), count * sizeof(Item));
}

}  // namespace mpiwhy
