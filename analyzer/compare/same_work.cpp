#include "analyzer/compare/same_work.hpp"

#include "analyzer/compare/step_counts.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/rules/arguments.hpp"
#include "analyzer/timelines/function_kind.hpp"
#include "analyzer/wording/phrases.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::compare {
namespace {

using formats::text::is_among;

bool communicates(const std::string& function, const FunctionFigures& figures) {
  if (kind_of(function) == FunctionKind::poll || function == "MPI_Waitsome") return false;
  return figures.sent + figures.received > 0 ||
         is_among(function,
                  "MPI_Barrier MPI_Ibarrier MPI_Win_fence MPI_Wait MPI_Waitall MPI_Send MPI_Isend "
                  "MPI_Recv MPI_Sendrecv");
}

// For a job whose work has no calls in it, or none on one rank. Caches seldom double a core's speed, but the
// memory of more hosts may.
WorkDifference lack_of_computing(const Run& lesser, const Run& other) {
  const bool is_spread = lesser.job->hosts.size() > other.job->hosts.size() &&
                         lesser.job->ranks_per_host() < other.job->ranks_per_host();
  const double missing = working_seconds(other) - working_seconds(lesser);
  if (is_spread || computes_as_much(lesser, other, 1) || missing < least_finding_share * seconds(other.wall))
    return std::nullopt;
  if (share_in_common_loops(other, lesser) > 0.5) return std::nullopt;
  return fmt::format(
      "all ranks together computed for {} in {} and {} in {}, and their calls show no common steps",
      words::seconds(working_seconds(other) * cores_of(other)), other.name,
      words::seconds(working_seconds(lesser) * cores_of(lesser)), lesser.name);
}

WorkDifference difference_in_totals(const Run& a, const Run& b) {
  const auto differ = [](std::uint64_t x, std::uint64_t y) {
    return static_cast<double>(std::max(x, y)) > usual_traffic_ratio * static_cast<double>(std::min(x, y));
  };
  const FunctionFigures of_a = communication_of(a), of_b = communication_of(b);
  if (differ(of_a.calls, of_b.calls))
    return fmt::format("{} made {} that communicate, and {} {}", a.name, words::counted(of_a.calls, "call"),
                       b.name, words::number(of_b.calls));
  if (differ(of_a.sent, of_b.sent))
    return fmt::format("{} sent {}, and {} {}", a.name, phrases::size(of_a.sent), b.name,
                       phrases::size(of_b.sent));
  return std::nullopt;
}

}  // namespace

std::map<std::string, FunctionFigures> communicating_functions(const Run& run) {
  auto functions = functions_of(run);
  std::erase_if(functions, [](const auto& one) { return !communicates(one.first, one.second); });
  return functions;
}

FunctionFigures communication_of(const Run& run) {
  FunctionFigures all;
  for (const auto& [function, figures] : communicating_functions(run)) all.add(figures);
  return all;
}

std::string left_out_for(const Run& run, const std::string& difference) {
  return fmt::format("{} did not do the same work, and is left out: {}.", run.name, difference);
}

WorkDifference difference_in_work(const Run& a, const Run& b, const WorkRules& rules) {
  if (rules.assumed_same) return std::nullopt;
  if (auto steps = difference_in_steps(a, b, rules)) return steps;
  for (const auto& [lesser, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    if (auto lack = rules.may_compute_faster ? std::nullopt : lack_of_computing(*lesser, *other)) return lack;
  }
  // Other tools leave out calls, each in its own way.
  const bool should_agree = a.job->recorded_by_mpiwhy && b.job->recorded_by_mpiwhy &&
                            a.ranks.size() == b.ranks.size() &&
                            (a.job->hosts.size() == b.job->hosts.size() ||
                             sameness_of(a.job->arguments, b.job->arguments) != Sameness::different);
  return should_agree ? difference_in_totals(a, b) : std::nullopt;
}

std::vector<WorkDifference> differences_in_work(std::span<const Run* const> runs, const WorkRules& rules) {
  struct Group {
    // One run for each number of ranks, since a run on one rank may agree with two that differ.
    std::map<std::size_t, const Run*> by_ranks;
    Time computing{};
  };
  const auto difference_to = [&](const Group& group, const Run& run) -> WorkDifference {
    if (const auto like = group.by_ranks.find(run.ranks.size()); like != group.by_ranks.end())
      return difference_in_work(*like->second, run, rules);
    for (const auto& [ranks, member] : group.by_ranks) {
      if (auto difference = difference_in_work(*member, run, rules)) return difference;
    }
    return std::nullopt;
  };
  std::vector<Group> groups;
  std::vector<std::size_t> group_of;
  for (const Run* run : runs) {
    const auto same =
        std::ranges::find_if(groups, [&](const Group& one) { return !difference_to(one, *run); });
    Group& group = same == groups.end() ? groups.emplace_back() : *same;
    group.by_ranks.emplace(run->ranks.size(), run);
    group.computing += run->sum(&RankFigures::useful);
    group_of.push_back(&group - groups.data());
  }
  const std::size_t counted = std::ranges::max_element(groups, {}, &Group::computing) - groups.begin();
  std::vector<WorkDifference> differences(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (group_of[i] != counted) differences[i] = difference_to(groups[counted], *runs[i]);
  }
  return differences;
}

}  // namespace mpiwhy::compare
