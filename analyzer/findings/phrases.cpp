#include "analyzer/findings/phrases.hpp"

#include <filesystem>
#include <set>

namespace mpiwhy::phrases {

namespace {

// A C++ function's parameters only add length.
std::string without_parameters(std::string name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(anonymous)) != std::string::npos;)
    name.erase(at, anonymous.size());
  return name.substr(0, name.find('(', 1));
}

}  // namespace

std::string place(const Run& run, Site site) {
  const auto& [caller, file, line] = run.job->paths.place_of(site.path);
  std::string source = std::filesystem::path(file).filename();
  if (line != 0) source += fmt::format(":{}", line);
  if (caller.empty() || caller == file) return source;
  const std::string name = without_parameters(caller);
  return source.empty() ? name : fmt::format("{} ({})", name, source);
}

std::string call(const Run& run, Site site) {
  const std::string& function = run.function_of(site);
  const std::string where = place(run, site);
  return where.empty() ? function : fmt::format("{} in {}", function, where);
}

std::string hosts(const Run& run, std::span<const Rank> ranks) {
  std::set<std::uint32_t> indices;
  for (const Rank rank : ranks) indices.insert(run.job->ranks[rank].host);
  std::vector<std::string> names;
  names.reserve(indices.size());
  for (const auto index : indices) names.push_back(run.job->hosts[index].name);
  return words::list(names);
}

std::string ranks_on_hosts(const Run& run, std::span<const Rank> ranks) {
  if (!run.job->hosts_known) return words::ranks(ranks);
  return fmt::format("{} on {}", words::ranks(ranks), hosts(run, ranks));
}

const SiteFigures* top_site(const Run& run, const std::function<Time(const SiteFigures&)>& figure) {
  const auto top = std::ranges::max_element(run.sites, {}, figure);
  return top != run.sites.end() && figure(*top) > Time{} ? &*top : nullptr;
}

std::string mostly_in(const Run& run, const std::function<Time(const SiteFigures&)>& figure) {
  const SiteFigures* top = top_site(run, figure);
  if (top == nullptr) return "";
  Time total{};
  for (const SiteFigures& site : run.sites) total += figure(site);
  return fmt::format(" The largest part ({}) is in {}.",
                     words::percent(seconds(figure(*top)) / seconds(total)), call(run, top->site));
}

Concerned concerned(const Run& run, const std::function<Time(const RankFigures&)>& figure) {
  Concerned result{.worst = &*std::ranges::max_element(run.ranks, {}, figure)};
  result.most = figure(*result.worst);
  for (const RankFigures& rank : run.ranks) {
    if (is_notable(figure(rank), result.most)) result.ranks.push_back(rank.rank);
  }
  return result;
}

std::string spent(const Run& run, const Concerned& users) {
  return fmt::format("{} spent up to {}", words::capitalized(ranks_on_hosts(run, users.ranks)),
                     time(users.most));
}

}  // namespace mpiwhy::phrases
