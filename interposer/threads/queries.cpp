#include "interposer/threads/queries.hpp"

#include <algorithm>
#include <utility>

namespace mpiwhy::interposer {
namespace {

// An item should stand for the queries between two calls that communicate, but for at least this many.
constexpr std::uint32_t least_in_item = 32;
constexpr std::uint32_t most_in_item = 4096;
// The first of them finds the way with the clock cold, so the quickest counts.
constexpr std::uint32_t timed_in_a_row = 4;

journal::Queries& item_of(Thread& thread, const Repeats& repeats) {
  return thread.ring.body_at<journal::Queries>(repeats.position);
}

// Gives the site an item to count in, and says how far.
QueryWay review(Thread& thread, std::uint32_t site, Repeats& repeats) {
  Ring& ring = thread.ring;
  const bool is_there = ring.can_change(repeats.position);
  // Of an item that has gone, it is not known how many it got.
  note_untimed_calls(ring.header(), std::exchange(repeats.allowed, 0) / (is_there ? 1 : 2));
  const auto steps = static_cast<std::uint32_t>(thread.steps());
  if (!is_there || repeats.steps != steps || item_of(thread, repeats).calls >= most_in_item) {
    const Ticks now = thread.stamp();
    const std::uint64_t position = ring.written();
    ring.put(journal::Kind::queries, site, journal::Queries{0, repeats.ticks_each, now});
    if (ring.failed()) return QueryWay::recorded;
    thread.last_time = now;
    thread.count_aside();
    repeats.position = position;
    repeats.steps = steps;
  }
  if (repeats.not_timed == 0) {
    repeats.not_timed = most_in_item;
    repeats.to_time = timed_in_a_row;
  }
  const auto in_item = static_cast<std::uint32_t>(item_of(thread, repeats).calls);
  // A site that has made many in one gap is likely to make some more there.
  if (repeats.to_time == 0) repeats.allowed = std::max(least_in_item, in_item / 4);
  repeats.not_timed -= std::min(repeats.not_timed, repeats.allowed);
  repeats.limit = in_item + repeats.allowed;
  return repeats.to_time == 0 ? QueryWay::counted : QueryWay::counted_and_timed;
}

}  // namespace

QueryWay count_query(Thread& thread, std::uint32_t site, Caller caller) noexcept {
  Repeats& repeats = thread.sites.repeats_of(site);
  if (repeats.recorded < calls_before_counting) {
    if (!thread.records_every_call) ++repeats.recorded;
    return QueryWay::recorded;
  }
  const bool has_room =
      thread.ring.can_change(repeats.position) && item_of(thread, repeats).calls < repeats.limit;
  const QueryWay way = has_room ? QueryWay::counted : review(thread, site, repeats);
  if (way == QueryWay::recorded) return way;
  std::uint64_t& calls = item_of(thread, repeats).calls;
  ++calls;
  if (!repeats.makes_calls)
    thread.sites.keep_shortcut(
        site, {.caller = caller, .calls = &calls, .position = repeats.position, .limit = repeats.limit});
  return way;
}

void note_query_time(Thread& thread, std::uint32_t site, Ticks took, Ticks reading) noexcept {
  Repeats& repeats = thread.sites.repeats_of(site);
  const bool is_first = repeats.to_time-- == timed_in_a_row;
  repeats.quickest = is_first ? took : std::min(repeats.quickest, took);
  repeats.quickest_reading = is_first ? reading : std::min(repeats.quickest_reading, reading);
  if (repeats.to_time != 0) return;
  repeats.ticks_each = static_cast<std::uint32_t>(std::min(
      repeats.quickest - std::min(repeats.quickest, repeats.quickest_reading), thread.long_interval));
  if (thread.ring.can_change(repeats.position)) item_of(thread, repeats).ticks_each = repeats.ticks_each;
}

}  // namespace mpiwhy::interposer
