#include "analyzer/model/run.hpp"

#include <fmt/format.h>

namespace mpiwhy {

std::map<std::string, FunctionFigures> functions_of(const Run& run) {
  std::map<std::string, FunctionFigures> functions = run.job->untraced_calls;
  for (const SiteFigures& site : run.sites)
    functions[run.function_of(site.site)].add({site.calls, site.sent, site.received, site.time});
  return functions;
}

std::optional<double> communication_ratio(const Run& run) {
  const double compute = run.mean_seconds(&RankFigures::compute);
  return compute > 0 ? std::optional(run.mean_seconds(&RankFigures::communication) / compute) : std::nullopt;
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
  return even ? fmt::format("{}x{}", hosts.size(), hosts[0].size())
              : fmt::format("{} on {}", ranks, hosts.size());
}

}  // namespace mpiwhy
