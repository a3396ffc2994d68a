#include "formats/convert/inspection/limits.hpp"

#include <algorithm>
#include <cmath>

#include "formats/base/statistics.hpp"

namespace mpiwhy::formats::convert {
namespace {

constexpr double line_bytes = 64;
// Fewer show no spread, and no pace.
constexpr std::size_t fewest_addresses = 6, fewest_moves = 4;
// Shares of what one thread can read from memory. A loop that gets more than the first has little to gain
// from a faster core, and one that needs less than the second nothing from a faster memory. Past the third,
// its data comes from a cache.
constexpr double saturating = 0.7, modest = 0.35, beyond_memory = 3;

// To about 1%, so that like samples add up.
std::uint32_t rounded_mb(double bytes) {
  constexpr double steps_per_doubling = 32;
  return static_cast<std::uint32_t>(std::min(
      std::round(std::exp2(std::round(std::log2(bytes / 1e6) * steps_per_doubling) / steps_per_doubling)),
      4e9));
}

// The sum of the gaps between them. One that is far larger than most lies between two arrays, and is cut
// down. Each window is a short time, so a loop that works through its data in blocks shows the size of a few
// blocks.
double extent_of(std::span<const std::uint64_t> addresses) {
  constexpr std::size_t window = 32;
  const std::size_t windows = std::max<std::size_t>(addresses.size() / window, 1);
  std::vector<double> extents;
  for (std::size_t i = 0; i < windows; ++i) {
    std::vector<std::uint64_t> sorted(addresses.begin() + i * addresses.size() / windows,
                                      addresses.begin() + (i + 1) * addresses.size() / windows);
    std::ranges::sort(sorted);
    std::vector<double> gaps;
    for (std::size_t k = 1; k < sorted.size(); ++k)
      gaps.push_back(static_cast<double>(sorted[k] - sorted[k - 1]));
    const double largest = 3 * quantile(gaps, 0.75);
    extents.push_back(0);
    for (const double gap : gaps) extents.back() += std::min(gap, largest);
  }
  return median(extents);
}

// From one observation of an operand to the thread's next.
struct Move {
  std::uint64_t from = 0;
  std::optional<double> bytes;  // empty if the next was elsewhere in the code
  double seconds = 0;
};
using Moves = std::vector<Move>;

struct Pattern {
  double extent = 0;
  std::optional<double> steady_speed;  // in bytes a second, if it moves in order
  std::optional<double> top_speed;     // whether or not
  bool is_scattered = false;
};

class LimitFinder {
 public:
  LimitFinder(std::span<const Observation> observations, const MemorySystem& memory) : memory_(memory) {
    std::map<std::pair<std::uint32_t, bool>, const Observation*> latest;
    for (const Observation& now : observations) {
      const Observation*& before = latest[{now.thread, now.in_burst}];
      if (before) add_moves(*before, now);
      before = &now;
      ++in_function_[now.function];
      ++at_instruction_[{now.function, now.instruction}];
      for (const Access& access : now.accesses) {
        if (!now.in_burst && access.address)
          addresses_[{now.context, access.operand}].push_back(*access.address);
      }
    }
  }

  Inspection inspect(const Observation& seen) {
    if (!seen.is_decoded || seen.in_burst) return {};
    std::vector<Stream> streams;
    bool is_clear = true;
    for (const Access& access : seen.accesses) {
      if (!access.is_at_hand && access.stride.value_or(0) == 0) continue;
      const std::optional<Pattern>& pattern = pattern_of(seen, access.operand);
      if (!pattern || !access.address) {
        is_clear = false;
      } else if (pattern->is_scattered && !access.stride && pattern->extent > memory_.cache_bytes) {
        if (may_be_in_a_block(seen, access)) return {};
        return {.limit = Limit::memory_latency, .working_set_mb = rounded_mb(pattern->extent)};
      } else if (!fits_core(pattern->extent)) {
        add_to(streams, access, *pattern);
      }
    }
    return by_streams(streams, is_clear);
  }

 private:
  using Key = std::pair<std::uint32_t, std::uint32_t>;
  // The operands that go through one array together, as a stencil's or an unrolled loop's do.
  struct Stream {
    const Access* first;
    const Pattern* pattern;
    double operands = 1;
    bool is_only_written = first->is_only_written;
  };

  // The estimate of an extent is rough, and a little more than the core's cache is still mostly found there.
  bool fits_core(double extent) const { return extent <= 2 * memory_.core_cache_bytes; }

  // Code may pick a block at random, and work on it in the cache for less time than lies between two samples.
  // Its addresses are scattered too. But its loop stays near one address, or without a loop it takes about as
  // long at any instruction.
  bool may_be_in_a_block(const Observation& seen, const Access& access) {
    if (!seen.is_in_loop)
      return 2 * at_instruction_[{seen.function, seen.instruction}] <= in_function_[seen.function];
    return access.from_fixed_base && static_cast<double>(*access.from_fixed_base) <= memory_.core_cache_bytes;
  }

  static void add_to(std::vector<Stream>& streams, const Access& access, const Pattern& pattern) {
    const auto same = std::ranges::find_if(streams, [&](const Stream& other) {
      const auto apart = static_cast<std::int64_t>(*access.address - *other.first->address);
      return other.first->stride == access.stride &&
             4 * std::abs(static_cast<double>(apart)) < pattern.extent;
    });
    if (same == streams.end()) return streams.push_back({&access, &pattern});
    ++same->operands;
    same->is_only_written = same->is_only_written && access.is_only_written;
  }

  Inspection by_streams(const std::vector<Stream>& streams, bool is_clear) const {
    // A line is mostly read before it is written, and both ways overlap in part.
    constexpr double cost_of_writing = 1.5;
    double extent = 0, traffic = 0, load = 0, most_load = 0;
    for (const auto& [access, pattern, operands, is_only_written] : streams) {
      const double cost = is_only_written ? cost_of_writing : 1;
      most_load += cost * pattern->top_speed.value_or(HUGE_VAL);
      // With longer steps it skips lines, and its speed is no traffic.
      const auto stride = static_cast<double>(access->stride.value_or(0));
      if (!pattern->steady_speed || stride == 0 || std::abs(stride) > line_bytes * operands) continue;
      extent += pattern->extent;
      traffic += *pattern->steady_speed;
      load += cost * *pattern->steady_speed;
    }
    const double share = load / memory_.bytes_per_second;
    Inspection found;
    if (is_clear && most_load <= modest * memory_.bytes_per_second) found.limit = Limit::core;
    if (extent <= memory_.cache_bytes || share > beyond_memory) return found;
    return {share >= saturating ? Limit::memory_bandwidth : found.limit,
            {},
            rounded_mb(extent),
            rounded_mb(traffic)};
  }

  void add_moves(const Observation& before, const Observation& now) {
    // The kernel's time has no samples, and a burst ends after a few.
    constexpr std::int64_t longest_in_burst = 5 * journal::burst_period_ns;
    const std::int64_t ns = now.ns - before.ns;
    if (ns <= 0 || (now.in_burst && ns > longest_in_burst)) return;
    for (const Access& access : before.accesses) {
      if (!access.address) continue;
      Move move{*access.address, std::nullopt, 1e-9 * static_cast<double>(ns)};
      const auto same = std::ranges::lower_bound(now.accesses, access.operand, {}, &Access::operand);
      if (now.function == before.function && same != now.accesses.end() && same->operand == access.operand &&
          same->address)
        move.bytes = static_cast<std::int64_t>(*same->address - *access.address);
      (now.in_burst ? burst_moves_ : sample_moves_)[{before.function, access.operand}].push_back(move);
    }
  }

  const std::optional<Pattern>& pattern_of(const Observation& seen, std::uint32_t operand) {
    const auto [entry, is_new] = patterns_.try_emplace({seen.context, operand});
    if (!is_new) return entry->second;
    const std::vector<std::uint64_t>& addresses = addresses_[entry->first];
    if (addresses.size() < fewest_addresses) return entry->second;
    Pattern& pattern = entry->second.emplace(Pattern{extent_of(addresses)});
    if (fits_core(pattern.extent)) return entry->second;
    // Other callers may give the function other arrays.
    const auto [lowest, highest] = std::ranges::minmax(addresses);
    Moves bursts;
    std::ranges::copy_if(burst_moves_[{seen.function, operand}], std::back_inserter(bursts),
                         [lowest = lowest, highest = highest](const Move& move) {
                           return move.from >= lowest && move.from <= highest;
                         });
    if (!add_speeds(bursts, true, pattern))
      add_speeds(sample_moves_[{seen.function, operand}], false, pattern);
    return entry->second;
  }

  bool add_speeds(const Moves& moves, bool are_bursts, Pattern& pattern) const {
    std::vector<double> speeds, distances, seconds;
    double periods = 0;
    for (const Move& move : moves) {
      periods += std::max(std::round(move.seconds * 1e9 / journal::burst_period_ns), 1.0);
      if (!move.bytes) continue;
      speeds.push_back(*move.bytes / move.seconds);
      distances.push_back(std::abs(*move.bytes));
      seconds.push_back(move.seconds);
    }
    if (speeds.size() < fewest_moves) return false;
    // A loop that takes turns with other code moves faster while it runs.
    const double presence = are_bursts ? static_cast<double>(speeds.size()) / periods : 1;
    const double usual = median(speeds), reach = memory_.bytes_per_second * median(seconds);
    const std::size_t alike = std::ranges::count_if(
        speeds, [&](double speed) { return 3 * std::abs(speed - usual) <= std::abs(usual); });
    const bool is_steady = 3 * alike >= 2 * speeds.size();
    if (is_steady) pattern.steady_speed = std::abs(usual) / presence;
    // A loop that can pass through all its data between two looks may seem slow, or to jump about.
    if (!are_bursts && pattern.extent <= reach) return true;
    pattern.top_speed = median(distances) / median(seconds) / presence;
    // Random addresses are 29% of their range apart, at the median.
    pattern.is_scattered = 2 * alike < speeds.size() && 10 * median(distances) > pattern.extent;
    return true;
  }

  const MemorySystem& memory_;
  std::map<Key, std::vector<std::uint64_t>> addresses_;  // by context and operand, like the patterns
  std::map<Key, std::optional<Pattern>> patterns_;
  std::map<Key, Moves> burst_moves_, sample_moves_;   // by function and operand
  std::map<std::uint32_t, std::size_t> in_function_;  // observations
  std::map<Key, std::size_t> at_instruction_;
};

// By function, of the bursts that stayed in one. Many CPUs leave prefetched lines out of their misses. So
// these are a least traffic, and only their near absence clears the memory: even a stream misses once in each
// page.
std::map<std::uint32_t, Inspection> limits_by_counters(std::span<const Observation> observations,
                                                       std::span<const CountedBurst> counted,
                                                       const MemorySystem& memory) {
  constexpr double instructions_per_rare_miss = 10'000;
  std::multimap<std::int64_t, const Observation*> by_time;
  for (const Observation& seen : observations) {
    if (seen.in_burst && !counted.empty()) by_time.emplace(seen.ns, &seen);
  }
  std::map<std::uint32_t, std::vector<journal::HardwareCounts>> by_function;
  for (const auto& [thread, counts] : counted) {
    std::vector<std::uint32_t> functions;
    for (auto one = by_time.lower_bound(counts.begin_ns); one != by_time.end() && one->first <= counts.end_ns;
         ++one) {
      if (one->second->thread == thread) functions.push_back(one->second->function);
    }
    if (functions.size() > 2 && functions[0] != 0 && counts.counted_ns > 0 && counts.instructions > 0 &&
        std::ranges::count(functions, functions[0]) == std::ssize(functions))
      by_function[functions[0]].push_back(counts);
  }
  std::map<std::uint32_t, Inspection> limits;
  for (const auto& [function, bursts] : by_function) {
    if (bursts.size() < fewest_moves) continue;
    std::vector<double> traffic, misses;
    for (const journal::HardwareCounts& counts : bursts) {
      const auto count = static_cast<double>(counts.cache_misses);
      traffic.push_back(count * line_bytes * 1e9 / static_cast<double>(counts.counted_ns));
      misses.push_back(count / static_cast<double>(counts.instructions));
    }
    if (quantile(traffic, 0.25) >= saturating * memory.bytes_per_second)
      limits[function] = {.limit = Limit::memory_bandwidth, .traffic_mb_per_s = rounded_mb(median(traffic))};
    else if (quantile(misses, 0.25, std::greater()) * instructions_per_rare_miss < 1)
      limits[function] = {Limit::core};
  }
  return limits;
}

}  // namespace

std::vector<Inspection> find_limits(std::span<const Observation> observations,
                                    std::span<const CountedBurst> counted, const MemorySystem& memory) {
  std::vector<Inspection> found(observations.size());
  if (memory.bytes_per_second <= 0) return found;
  LimitFinder finder(observations, memory);
  const std::map<std::uint32_t, Inspection> counters = limits_by_counters(observations, counted, memory);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (memory.core_cache_bytes > 0) found[i] = finder.inspect(observations[i]);
    const auto other = counters.find(observations[i].function);
    if (other == counters.end()) continue;
    // Without misses there is no latency, however the addresses look.
    if (found[i].limit == Limit::unknown ||
        (found[i].limit == Limit::memory_latency && other->second.limit == Limit::core))
      found[i] = other->second;
  }
  return found;
}

}  // namespace mpiwhy::formats::convert
