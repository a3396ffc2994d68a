#include "analyzer/compare/step_counts.hpp"

#include <bit>
#include <cmath>

#include "analyzer/compare/same_work.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/wording/phrases.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::compare {
namespace {

using formats::text::is_among;

// A call before the loop and one after it make no loop.
constexpr double fewest_steps = 3;
constexpr int longest_step = site_slices / 3;

bool are_close(double a, double b) { return std::abs(a - b) <= least_finding_share * std::max(a, b); }

double share_of(Slices slices) { return static_cast<double>(std::popcount(slices)) / site_slices; }
bool is_notable(Slices slices) { return share_of(slices) > least_finding_share; }

// All calls of a function from one chain of callers.
struct CallCount {
  Site site;
  double calls = 0, bytes = 0;
  Slices slices = 0;
};
// By the function's name and then the callers', which outlast a rebuild as lines do not.
using CallCounts = std::map<std::vector<std::string>, CallCount>;

CallCounts call_counts_of(const Run& run, bool by_callers) {
  CallCounts counts;
  const auto functions = communicating_functions(run);
  for (const SiteFigures& path : run.paths) {
    const std::string& function = run.function_of(path.site);
    if (!functions.contains(function)) continue;
    const FunctionFigures& total = functions.at(function);
    auto key = by_callers ? run.job->paths.callers_on(path.site.path) : std::vector<std::string>();
    key.insert(key.begin(), function);
    CallCount& count = counts.try_emplace(std::move(key), CallCount{path.site}).first->second;
    count.slices |= path.slices;
    count.calls += static_cast<double>(path.calls);
    count.bytes += static_cast<double>(path.sent + path.received);
    if (!by_callers)
      count = {{path.site.function},
               static_cast<double>(total.calls),
               static_cast<double>(total.sent + total.received),
               count.slices};
  }
  return counts;
}

// With the time between its calls, and a step's length before and after them.
Slices extent_of_loop(Slices calls) {
  Slices extent = calls;
  int step = 0;
  for (int at = std::countr_zero(calls), last = at; at < site_slices; ++at) {
    if ((calls >> at & 1U) == 0) continue;
    if (at - last <= longest_step) {
      extent |= slices_from(last, at);
      step = std::max(step, at - last - 1);
    }
    last = at;
  }
  for (int i = 0; i < step; ++i) extent |= extent << 1U | extent >> 1U;
  return extent;
}

struct Side {
  const Run& run;
  CallCounts counts;

  double ranks() const { return static_cast<double>(run.ranks.size()); }
  CallCount count_of(const CallCounts::key_type& key) const {
    return counts.contains(key) ? counts.at(key) : CallCount{};
  }
  bool repeats(const CallCount& count) const { return count.calls >= fewest_steps * ranks(); }

  // The parts of the run in which it repeats calls that `other` has too, or lacks.
  Slices loops(const Side& other, bool shared) const {
    Slices slices = 0;
    for (const auto& [key, count] : counts) {
      if (repeats(count) && other.counts.contains(key) == shared) slices |= count.slices;
    }
    return slices;
  }
};

// As often on any number of ranks, so these count a program's steps best.
bool is_made_by_all(const std::string& function) {
  return function.starts_with("MPI_All") || function.starts_with("MPI_Iall") ||
         is_among(function, "MPI_Barrier MPI_Ibarrier");
}

// Whether the same work on more ranks may give each of them `ratio` times the calls.
bool may_follow_from_ranks(const std::string& function, double ratio, const Run& small, const Run& large,
                           bool weak) {
  if (small.ranks.size() > large.ranks.size())
    return may_follow_from_ranks(function, 1 / ratio, large, small, weak);
  const double growth = static_cast<double>(large.ranks.size()) / static_cast<double>(small.ranks.size());
  if (growth == 1) return false;
  // With fewer steps or more, the computing of all ranks would have changed as the calls have.
  const double computing =
      working_seconds(large) * cores_of(large) / (working_seconds(small) * cores_of(small));
  const bool computes_alike = std::abs(std::log(computing)) < std::abs(std::log(computing / ratio));
  // Ranks may get more partners, or take turns at a barrier.
  if (ratio > 1)
    return !is_made_by_all(function) || weak || ratio < usual_traffic_ratio ||
           (are_close(ratio, growth) && computes_alike);
  // They may share out a fixed number of tasks.
  return !is_made_by_all(function) && !function.starts_with("MPI_Sendrecv") &&
         ratio * growth > 1 - least_finding_share && (computes_alike || computing > 1);
}

// The call that best shows a part of `side`'s run that `other` did not do as often.
std::optional<CallCounts::key_type> unmatched_loop(const Side& side, const Side& other, bool weak) {
  Slices matched = 0, missing = 0;
  std::vector<const CallCounts::value_type*> changed;
  for (const auto& entry : side.counts) {
    const auto& [key, own] = entry;
    const CallCount its = other.count_of(key);
    if (are_close(own.calls / side.ranks(), its.calls / other.ranks())) {
      if (side.repeats(own)) matched |= extent_of_loop(own.slices);
    } else if (its.calls == 0) {
      missing |= own.slices;
      changed.push_back(&entry);
    } else if (!may_follow_from_ranks(key[0], its.calls / other.ranks() / (own.calls / side.ranks()),
                                      side.run, other.run, weak) &&
               !(side.ranks() == other.ranks() && own.bytes > 0 && are_close(own.bytes, its.bytes))) {
      changed.push_back(&entry);
    }
  }
  // Another algorithm has calls of its own in their place.
  if (is_notable(other.loops(side, false)) ||
      computes_as_much(other.run, side.run, share_of(missing & ~matched)))
    std::erase_if(changed, [&](const auto* entry) { return !other.counts.contains(entry->first); });
  Slices unmatched = 0;
  for (const auto* entry : changed) unmatched |= entry->second.slices & ~matched;
  if (!is_notable(unmatched)) return std::nullopt;
  const auto evidence = [&](const auto* entry) {
    const Slices own = entry->second.slices & ~matched;
    return std::tuple(is_notable(own) && is_made_by_all(entry->first[0]), share_of(own),
                      -entry->second.calls);
  };
  return std::ranges::max(changed, {}, evidence)->first;
}

}  // namespace

double working_seconds(const Run& run) {
  return run.mean_seconds([](const RankFigures& rank) { return rank.useful + rank.scheduling.asleep; });
}
bool computes_as_much(const Run& lacking, const Run& other, double share_of_calls) {
  return working_seconds(lacking) * cores_of(lacking) >=
         (1 - share_of_calls / 2) * working_seconds(other) * std::min(cores_of(lacking), cores_of(other));
}

double share_in_common_loops(const Run& run, const Run& other) {
  return share_of(Side{run, call_counts_of(run, false)}.loops({other, call_counts_of(other, false)}, true));
}

WorkDifference difference_in_steps(const Run& a, const Run& b, const WorkRules& rules) {
  if (rules.assumed_same) return std::nullopt;
  // Past a timeline's end, calls are counted only by function.
  const bool by_callers = !a.clipped_at && !b.clipped_at;
  Side of_a{a, call_counts_of(a, by_callers)}, of_b{b, call_counts_of(b, by_callers)};
  // A stripped program's callers are offsets, which another build moves.
  if (of_a.loops(of_b, true) == 0 && of_a.loops(of_b, false) != 0 && of_b.loops(of_a, false) != 0) {
    of_a.counts = call_counts_of(a, false);
    of_b.counts = call_counts_of(b, false);
  }
  auto key = unmatched_loop(of_a, of_b, rules.weak);
  if (!key) key = unmatched_loop(of_b, of_a, rules.weak);
  if (!key) return std::nullopt;
  const Side& having = of_a.counts.contains(*key) ? of_a : of_b;
  const auto per_rank = [&](const Side& side) {
    const double calls = side.count_of(*key).calls / side.ranks();
    return calls < 100 ? fmt::format("{:.3g}", calls) : words::number(std::llround(calls));
  };
  return fmt::format("the mean rank's calls of {} were {} in {} and {} in {}",
                     phrases::call(having.run, having.count_of(*key).site), per_rank(of_a), a.name,
                     per_rank(of_b), b.name);
}

}  // namespace mpiwhy::compare
