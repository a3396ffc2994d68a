#include "analyzer/compare/excess.hpp"

#include <fmt/ranges.h>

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
    grouping.identity.push_back(std::to_string(run.job->ranks[rank.rank].host));
  std::vector<std::string> hosts;
  for (const auto& [host, ranks] : rank_map_of(run)) hosts.push_back(fmt::format("{}: {}", host, ranks));
  constexpr std::size_t most_hosts = 3;
  const std::size_t shown = std::min(hosts.size(), most_hosts);
  grouping.text = fmt::format("{}{}", fmt::join(std::span(hosts).first(shown), "; "),
                              shown < hosts.size() ? "; ..." : "");
  return grouping;
}

Described hosts_of(const Run& run) {
  Described hosts;
  for (const Host& host : run.job->hosts) hosts.identity.push_back(host.name);
  std::ranges::sort(hosts.identity);
  hosts.text = words::list(hosts.identity);
  return hosts;
}

Described binding_of(const Run& run) {
  Described binding;
  std::vector<std::string> lists;
  for (const RankFigures& rank : run.ranks) {
    const auto& cpus = run.job->ranks[rank.rank].binding;
    if (!cpus) return {};
    binding.identity.emplace_back(cpus->text);
    lists.push_back(fmt::format("[{}]", cpus->text));
  }
  const bool same = std::ranges::count(lists, lists[0]) == std::ssize(lists);
  binding.text =
      same ? fmt::format("all ranks on CPUs {}", binding.identity[0]) : "by rank, CPUs " + words::list(lists);
  // One binding for all is the same binding at any number of ranks.
  if (same) binding.identity.resize(1);
  return binding;
}

using Text = std::optional<std::string>;
using Fact = Text (*)(const Job&, const Process&, const Host&);

Text unless_empty(const std::string& text) { return text.empty() ? Text() : text; }

template <typename Value, typename Show>
Text shown(const std::optional<Value>& value, const Show& show) {
  return value ? show(*value) : Text();
}

std::string plain_number(double value) { return fmt::format("{:g}", value); }

// Memory is rounded, since hosts of one kind differ by a few pages.
constexpr std::array<std::tuple<const char*, const char*, Fact>, 9> facts = {{
    {"launcher", "launcher", [](auto& job, auto&, auto&) { return unless_empty(job.launcher_name); }},
    {"library", "MPI library", [](auto& job, auto&, auto&) { return unless_empty(job.mpi_library); }},
    {"transport", "transport", [](auto&, auto& rank, auto&) { return unless_empty(rank.transports.text); }},
    {"hardware", "CPU model", [](auto&, auto&, auto& host) { return host.cpu_model; }},
    {"hardware", "CPUs per host", [](auto&, auto&, auto& host) { return shown(host.cpus, plain_number); }},
    {"hardware", "CPU quota", [](auto&, auto& rank, auto&) { return shown(rank.cpu_quota, plain_number); }},
    {"hardware", "memory per host",
     [](auto&, auto&, auto& host) { return shown(host.memory_bytes, words::bytes); }},
    {"hardware", "link speed",
     [](auto&, auto&, auto& host) { return shown(host.link_bytes_per_second, words::bit_rate); }},
    {"hardware", "file system", [](auto&, auto& rank, auto&) { return rank.file_systems; }},
}};

// The distinct values that the ranks have.
Described values_of(const Run& run, Fact fact) {
  std::set<std::string> values;
  for (const RankFigures& rank : run.ranks) {
    if (const Text value = fact(*run.job, run.job->ranks[rank.rank], run.job->host_of(rank.rank)))
      values.insert(*value);
  }
  Described described{{values.begin(), values.end()}};
  described.text = words::list(described.identity);
  return described;
}

void add_settings(const Run& a, const Run& b, std::vector<Difference>& differences) {
  std::map<std::string, Difference> by_name;
  for (const auto& [name, value] : a.job->settings) by_name[name].a = value;
  for (const auto& [name, value] : b.job->settings) by_name[name].b = value;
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
  if (a.job->hosts_known && b.job->hosts_known) {
    compare("placement", "rank map", grouping_of(a), grouping_of(b));
    compare("placement", "hosts", hosts_of(a), hosts_of(b));
  }
  compare("binding", "CPUs", binding_of(a), binding_of(b));
  for (const auto& [kind, name, key] : facts) compare(kind, name, values_of(a, key), values_of(b, key));
  if (a.job->recorded_by_mpiwhy && b.job->recorded_by_mpiwhy) add_settings(a, b, differences);
  return differences;
}

}  // namespace mpiwhy::compare
