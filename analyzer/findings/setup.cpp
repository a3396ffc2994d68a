#include "analyzer/findings/setup.hpp"

#include <fmt/format.h>

#include <charconv>

namespace mpiwhy {

std::string setup_of(const Run& run, std::string_view name) {
  return std::string(run.definitions->property(run.ranks.front().rank, name).value_or(""));
}

std::map<std::string, std::string> settings_of(const Run& run) {
  std::map<std::string_view, std::string_view> settings;
  for (const RankFigures& rank : run.ranks) {
    for (const auto& setting : run.definitions->properties(rank.rank, property::setting_prefix))
      settings.insert(setting);
  }
  return {settings.begin(), settings.end()};
}

bool has_transport(const Run& run, Rank rank, std::string_view evidence) {
  return run.definitions->property(rank, property::transport).value_or("").find(evidence) !=
         std::string_view::npos;
}

bool used_tcp(const Run& run) {
  return std::ranges::any_of(run.ranks, [&](const RankFigures& rank) {
    return has_transport(run, rank.rank, "tcp_remote") && !has_transport(run, rank.rank, "rdma");
  });
}

std::vector<std::uint32_t> cpus_of(const Run& run, Rank rank) {
  constexpr std::uint32_t most_cpus = 1U << 16U;
  const Definitions& definitions = *run.definitions;
  const std::string_view list =
      definitions.property(rank, property::cpus)
          .value_or(definitions.property(rank, property::cpus_at_init).value_or(""));
  std::vector<std::uint32_t> cpus;
  for (const char* next = list.begin(); next != list.end();) {
    std::uint32_t first = 0;
    auto parsed = std::from_chars(next, list.end(), first);
    std::uint32_t last = first;
    if (parsed.ptr != list.end() && *parsed.ptr == '-')
      parsed = std::from_chars(parsed.ptr + 1, list.end(), last);
    if (parsed.ec != std::errc() || last >= most_cpus || (!cpus.empty() && first <= cpus.back())) return {};
    for (std::uint32_t cpu = first; cpu <= last; ++cpu) cpus.push_back(cpu);
    next = parsed.ptr == list.end() ? parsed.ptr : parsed.ptr + 1;
  }
  return cpus;
}

std::vector<std::vector<const RankFigures*>> ranks_by_host(const Run& run) {
  std::vector<std::vector<const RankFigures*>> hosts(run.definitions->hosts.size());
  for (const RankFigures& rank : run.ranks) hosts[run.definitions->host_of(rank.rank)].push_back(&rank);
  std::erase_if(hosts, [](const auto& ranks) { return ranks.empty(); });
  return hosts;
}

std::string layout_of(const Run& run) {
  const std::size_t ranks = run.definitions->ranks.size();
  if (!run.definitions->hosts_known) return std::to_string(ranks);
  const auto hosts = ranks_by_host(run);
  const bool even =
      std::ranges::all_of(hosts, [&](const auto& host) { return host.size() * hosts.size() == ranks; });
  return even ? fmt::format("{}x{}", hosts.size(), hosts[0].size())
              : fmt::format("{} on {}", ranks, hosts.size());
}

MessageTotals totals_of(const SizeHistogram& sizes) {
  MessageTotals totals;
  for (const SizeClass& size : sizes) {
    totals.count += size.count;
    totals.bytes += size.bytes;
  }
  return totals;
}

}  // namespace mpiwhy
