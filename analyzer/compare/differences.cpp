#include "analyzer/compare/differences.hpp"

#include <set>

#include "analyzer/findings/phrases.hpp"

namespace mpiwhy::compare {
namespace {

struct Described {
  std::vector<std::string> identity;  // what is compared
  std::string text;
};

// Which ranks share a host, whatever the hosts are called.
Described grouping_of(const Run& run) {
  Described grouping;
  for (const RankFigures& rank : run.ranks)
    grouping.identity.push_back(std::to_string(run.definitions->host_of(rank.rank)));
  std::vector<std::string> hosts;
  for (const auto& [host, ranks] : rank_map_of(run)) hosts.push_back(fmt::format("{}: {}", host, ranks));
  constexpr std::size_t most_hosts = 3;
  const std::size_t shown = std::min(hosts.size(), most_hosts);
  grouping.text = fmt::format("{}{}", fmt::join(std::span(hosts).first(shown), "; "),
                              shown < hosts.size() ? "; ..." : "");
  return grouping;
}

Described hosts_of(const Run& run) {
  Described hosts{run.definitions->hosts};
  std::ranges::sort(hosts.identity);
  hosts.text = words::list(hosts.identity);
  return hosts;
}

Described binding_of(const Run& run) {
  Described binding;
  std::vector<std::string> lists;
  for (const RankFigures& rank : run.ranks) {
    const auto cpus = run.definitions->property(rank.rank, property::cpus);
    if (!cpus) return {};
    binding.identity.emplace_back(*cpus);
    lists.push_back(fmt::format("[{}]", *cpus));
  }
  const bool same = std::ranges::count(lists, lists[0]) == std::ssize(lists);
  binding.text =
      same ? fmt::format("all ranks on CPUs {}", binding.identity[0]) : "by rank, CPUs " + words::list(lists);
  // One binding for all is the same binding at any number of ranks.
  if (same) binding.identity.resize(1);
  return binding;
}

// The distinct values that the ranks have.
Described values_of(const Run& run, std::string_view name) {
  std::set<std::string> values;
  for (const RankFigures& rank : run.ranks) {
    const auto value = run.definitions->property(rank.rank, name);
    const double number = run.definitions->number(rank.rank, name).value_or(0);
    if (!value) continue;
    // Rounded, since hosts of one kind differ by a few pages.
    if (name == property::memory_bytes) {
      values.insert(words::bytes(number));
    } else {
      values.insert(name == property::link_bits_per_second ? words::bit_rate(number / 8)
                                                           : std::string(*value));
    }
  }
  Described described{{values.begin(), values.end()}};
  described.text = words::list(described.identity);
  return described;
}

void add_settings(const Run& a, const Run& b, std::vector<Difference>& differences) {
  std::map<std::string, Difference> by_name;
  for (const auto& [name, value] : settings_of(a)) by_name[name].a = value;
  for (const auto& [name, value] : settings_of(b)) by_name[name].b = value;
  for (const auto& [name, values] : by_name) {
    if (values.a != values.b) differences.push_back({"environment", name, values.a, values.b});
  }
}

}  // namespace

std::vector<std::pair<std::string, std::string>> rank_map_of(const Run& run) {
  std::vector<std::pair<std::string, std::string>> map;
  for (const auto& host : ranks_by_host(run)) {
    std::vector<Rank> ranks;
    ranks.reserve(host.size());
    for (const RankFigures* rank : host) ranks.push_back(rank->rank);
    map.emplace_back(run.host_of(ranks[0]), words::ranks(ranks));
  }
  return map;
}

std::vector<Difference> differences_of(const Run& a, const Run& b) {
  std::vector<Difference> differences;
  const auto compare = [&](const char* kind, const char* name, const Described& of_a, const Described& of_b) {
    if (!of_a.identity.empty() && !of_b.identity.empty() && of_a.identity != of_b.identity) {
      differences.push_back({kind, name, of_a.text, of_b.text});
    }
  };
  if (a.definitions->hosts_known && b.definitions->hosts_known) {
    compare("placement", "rank map", grouping_of(a), grouping_of(b));
    compare("placement", "hosts", hosts_of(a), hosts_of(b));
  }
  compare("binding", "CPUs", binding_of(a), binding_of(b));
  const std::array<std::tuple<const char*, const char*, std::string_view>, 9> properties = {{
      {"launcher", "launcher", property::launcher},
      {"library", "MPI library", property::mpi_library},
      {"transport", "transport", property::transport},
      {"hardware", "CPU model", property::cpu_model},
      {"hardware", "CPUs per host", property::host_cpus},
      {"hardware", "CPU quota", property::cpu_quota},
      {"hardware", "memory per host", property::memory_bytes},
      {"hardware", "link speed", property::link_bits_per_second},
      {"hardware", "file system", property::file_system},
  }};
  for (const auto& [kind, name, key] : properties) compare(kind, name, values_of(a, key), values_of(b, key));
  if (a.definitions->format_version && b.definitions->format_version) add_settings(a, b, differences);
  return differences;
}

}  // namespace mpiwhy::compare
