#include "analyzer/model/run.hpp"
#include "analyzer/model/cores.hpp"

#include <fmt/format.h>

#include <utility>

namespace mpiwhy {

std::map<std::string, FunctionFigures> functions_of(const Run& run) {
  std::map<std::string, FunctionFigures> functions = run.job->untraced_calls;
  for (const SiteFigures& site : run.sites)
    functions[run.function_of(site.site)].add({site.calls, site.sent, site.received, site.time});
  return functions;
}

SiteFigures file_calls_of(const Run& run) {
  SiteFigures all;
  for (const SiteFigures& site : run.sites) {
    if (is_file_call(run, site)) all += site;
  }
  return all;
}

std::size_t gpus_in_use(const Run& run) {
  return std::ranges::count_if(run.gpus, [](const Gpu& gpu) { return !gpu.ranks.empty(); });
}

Time long_launch(const Run& run) {
  // Launchers need a few tenths of a second to start even one rank.
  constexpr Time usual = std::chrono::milliseconds(500);
  const Time launch = run.launch.value_or(Time{});
  return launch >= usual && part_of(launch, run.whole_wall()) >= least_finding_share ? launch : Time{};
}

Time own_compute(const RankFigures& rank) {
  return std::max(rank.compute - rank.recorder_in_compute, Time{});
}

// Ranks that wait for each other are all delayed as much as the run. What a rank did not lose to its own
// recorder, it lost waiting for another's. One that never waited may not depend on them.
Time own_communication(const Run& run, const RankFigures& rank) {
  const Time for_others =
      std::clamp(from_seconds(recording_of(run)) - rank.recorder, -rank.waited, rank.waited);
  return std::max(rank.communication - rank.recorder_in_communication - for_others, Time{});
}

double mean_communication(const Run& run) {
  return run.mean_seconds([&](const RankFigures& rank) { return own_communication(run, rank); });
}

std::optional<double> communication_ratio(const Run& run) {
  const double compute = run.mean_seconds(own_compute);
  return compute > 0 ? std::optional(mean_communication(run) / compute) : std::nullopt;
}

std::vector<FunctionSpread> code_of(const Run& run, const std::function<Time(const CodeTime&)>& figure,
                                    std::span<const Rank> ranks) {
  struct Sum {
    FunctionSpread spread;
    Rank rank = no_rank;
    double on_rank = 0, largest_part = 0;
  };
  // Overloads are several places with one name, and a function may do several kinds of work.
  std::map<std::pair<std::string, std::string>, Sum> by_name;
  std::map<std::pair<std::uint32_t, CodeKind>, Sum*> by_place;
  const auto count = static_cast<double>(ranks.empty() ? run.ranks.size() : ranks.size());
  for (const CodeTime& part : run.profile.functions) {
    const double time = seconds(figure(part));
    if (time <= 0 || (!ranks.empty() && !std::ranges::binary_search(ranks, part.rank))) continue;
    Sum*& sum = by_place[{part.place, part.kind}];
    if (sum == nullptr) {
      const Place& place = run.job->paths.places[part.place];
      const CodeShare share = share_of(place, part.kind, 0);
      sum = &by_name.try_emplace({share.name, share.library}, Sum{{share, &place}}).first->second;
    }
    sum->on_rank = time + (std::exchange(sum->rank, part.rank) == part.rank ? sum->on_rank : 0);
    if (time > sum->largest_part) std::tie(sum->largest_part, sum->spread.kind) = std::pair(time, part.kind);
    sum->spread.seconds += time / count;
    sum->spread.most = std::max(sum->spread.most, sum->on_rank);
  }
  std::vector<FunctionSpread> code;
  code.reserve(by_name.size());
  for (auto& [name, sum] : by_name) code.push_back(std::move(sum.spread));
  std::ranges::stable_sort(code, std::greater(), &FunctionSpread::seconds);
  return code;
}

std::map<CodeKind, double> code_by_kind(const Run& run) {
  std::map<CodeKind, double> kinds;
  for (const CodeTime& part : run.profile.functions)
    kinds[part.kind] += seconds(part.time) / static_cast<double>(run.ranks.size());
  return kinds;
}

std::vector<std::vector<const RankFigures*>> ranks_by_host(const Run& run) {
  std::vector<std::vector<const RankFigures*>> hosts(run.job->hosts.size());
  for (const RankFigures& rank : run.ranks) hosts[run.job->ranks[rank.rank].host].push_back(&rank);
  std::erase_if(hosts, [](const auto& ranks) { return ranks.empty(); });
  return hosts;
}

std::string layout_of(const Run& run) {
  const std::size_t ranks = run.job->ranks.size();
  if (!run.job->hosts_known) return std::to_string(ranks);
  const auto hosts = ranks_by_host(run);
  const bool even =
      std::ranges::all_of(hosts, [&](const auto& host) { return host.size() * hosts.size() == ranks; });
  const std::uint32_t threads = threads_of(run);
  if (even)
    return fmt::format("{}x{}{}", hosts.size(), hosts[0].size(),
                       threads > 1 ? fmt::format("x{}", threads) : "");
  return fmt::format("{} on {}{}", ranks, hosts.size(),
                     threads > 1 ? fmt::format(", {} threads", threads) : "");
}

}  // namespace mpiwhy
