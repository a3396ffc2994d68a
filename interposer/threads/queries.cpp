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

}  // namespace

QueryWay count_query(Thread& thread, std::uint32_t site) noexcept {
  Repeats& repeats = thread.sites.repeats_of(site);
  Ring& ring = thread.ring;
  if (count_query_quickly(ring, repeats)) return QueryWay::counted;
  if (repeats.recorded < many_calls) {
    if (!thread.records_every_call) ++repeats.recorded;
    return QueryWay::recorded;
  }
  const auto steps = static_cast<std::uint32_t>(thread.steps());
  if (!ring.can_change(repeats.position) || repeats.steps != steps ||
      ring.body_at<journal::Queries>(repeats.position).calls >= most_in_item) {
    const Ticks now = thread.stamp();
    const std::uint64_t position = ring.written();
    ring.put(journal::Kind::queries, site, journal::Queries{0, repeats.ticks_each, now});
    if (ring.failed()) return QueryWay::recorded;
    thread.last_time = now;
    thread.count_aside();
    repeats.position = position;
    repeats.steps = steps;
  }
  ++ring.body_at<journal::Queries>(repeats.position).calls;
  if (repeats.not_timed == 0) {
    repeats.not_timed = most_in_item;
    repeats.to_time = timed_in_a_row;
  }
  note_untimed_calls(ring.header(), std::exchange(repeats.allowed, 0) - std::exchange(repeats.left, 0));
  if (repeats.to_time != 0) return QueryWay::counted_and_timed;
  // A site that has made many in one gap is likely to make some more there.
  const std::uint64_t in_item = ring.body_at<journal::Queries>(repeats.position).calls;
  repeats.allowed = static_cast<std::uint32_t>(std::max<std::uint64_t>(least_in_item, in_item / 4));
  repeats.not_timed -= std::min(repeats.not_timed, repeats.allowed);
  repeats.left = repeats.allowed - 1;
  return QueryWay::counted;
}

void note_query_time(Thread& thread, std::uint32_t site, Ticks took, Ticks reading) noexcept {
  Repeats& repeats = thread.sites.repeats_of(site);
  const bool is_first = repeats.to_time-- == timed_in_a_row;
  repeats.quickest = is_first ? took : std::min(repeats.quickest, took);
  repeats.quickest_reading = is_first ? reading : std::min(repeats.quickest_reading, reading);
  if (repeats.to_time != 0) return;
  repeats.ticks_each = static_cast<std::uint32_t>(std::min(
      repeats.quickest - std::min(repeats.quickest, repeats.quickest_reading), thread.long_interval));
  if (thread.ring.can_change(repeats.position))
    thread.ring.body_at<journal::Queries>(repeats.position).ticks_each = repeats.ticks_each;
}

}  // namespace mpiwhy::interposer
