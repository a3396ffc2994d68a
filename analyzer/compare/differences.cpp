#include "analyzer/compare/excess.hpp"

#include <fmt/ranges.h>

#include <set>

#include "analyzer/rules/arguments.hpp"
#include "analyzer/wording/phrases.hpp"
#include "formats/secrets/arguments.hpp"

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

// "libblas" for ".../libblas.so.3.11.0" and "libopenblasp" for ".../libopenblasp-r0.3.21.so".
std::string stem_of(const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  const std::size_t version = std::min(name.find('.'), name.find("-r0"));
  return name.substr(0, version);
}

// MPI_Init loads parts only to try them, with the libraries that they need, and a run may or may not see
// those.
bool may_have_come_with_mpi(const std::string& library, const Job& job, const Job& other) {
  const auto is_extra_part = [&](const auto& entry) {
    return kind_of(Place{.library = entry.first}) == CodeKind::mpi && !other.libraries.contains(entry.first);
  };
  return std::ranges::any_of(job.libraries, is_extra_part) &&
         std::ranges::find(job.paths.places, library, &Place::library) == job.paths.places.end();
}

// MPI's own parts come and go with the transport, which is told apart.
void add_libraries(const Run& a, const Run& b, std::vector<Difference>& differences) {
  using Builds = std::map<std::string, std::string>;  // paths by build id
  std::map<std::string, std::array<Builds, 2>> by_stem;
  for (const Run* run : {&a, &b}) {
    for (const auto& [path, build_id] : run->job->libraries) {
      if (kind_of(Place{.library = path}) != CodeKind::mpi)
        by_stem[stem_of(path)][run == &b ? 1 : 0][build_id.empty() ? path : build_id] = path;
    }
  }
  for (const auto& [stem, sides] : by_stem) {
    const auto id_of = [](const auto& entry) { return entry.first; };
    if (std::ranges::equal(sides[0], sides[1], {}, id_of, id_of)) continue;
    const auto described = [&, &sides = sides](const Builds& builds) {
      constexpr std::size_t id_digits = 8;
      if (builds.empty()) return Text();
      const auto& [id, path] = *builds.begin();
      const bool same_path =
          !sides[0].empty() && !sides[1].empty() && sides[0].begin()->second == sides[1].begin()->second;
      return Text(same_path ? fmt::format("{} (build {})", path, id.substr(0, id_digits)) : path);
    };
    const std::string& path = (sides[1].empty() ? sides[0] : sides[1]).begin()->second;
    if ((sides[0].empty() && may_have_come_with_mpi(path, *b.job, *a.job)) ||
        (sides[1].empty() && may_have_come_with_mpi(path, *a.job, *b.job)))
      continue;
    differences.push_back(
        {"loaded_library", path.substr(path.rfind('/') + 1), described(sides[0]), described(sides[1])});
  }
}

void add_settings(const Run& a, const Run& b, std::vector<Difference>& differences) {
  std::map<std::string, Difference> by_name;
  for (const auto& [name, value] : a.job->settings) by_name[name].a = value;
  for (const auto& [name, value] : b.job->settings) by_name[name].b = value;
  for (const auto& [name, values] : by_name) {
    if (!values.a || !values.b || !formats::secrets::may_be_equal(*values.a, *values.b))
      differences.push_back({"environment", name, values.a, values.b});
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
  if (a.job->libraries.empty() || b.job->libraries.empty()) return differences;
  if (sameness_of(a.job->arguments, b.job->arguments) == Sameness::different)
    differences.push_back({"arguments", "arguments", a.job->arguments.shown, b.job->arguments.shown});
  add_libraries(a, b, differences);
  return differences;
}

}  // namespace mpiwhy::compare
