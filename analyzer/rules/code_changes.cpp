#include "analyzer/rules/code_changes.hpp"

namespace mpiwhy {

// By name alone, since an upgrade moves a function to another library.
std::vector<CodeShare> grown_code(std::span<const FunctionSpread> run, std::span<const FunctionSpread> base,
                                  double factor) {
  std::map<std::string, CodeShare> by_name;
  for (const FunctionSpread& code : run) {
    if (const auto [entry, added] = by_name.try_emplace(code.name, code); !added)
      entry->second.seconds += code.seconds;
  }
  for (const FunctionSpread& code : base) {
    if (const auto same = by_name.find(code.name); same != by_name.end())
      same->second.seconds -= factor * code.seconds;
  }
  std::vector<CodeShare> grown;
  for (const auto& [name, code] : by_name) {
    if (code.seconds > 0) grown.push_back(code);
  }
  std::ranges::stable_sort(grown, std::greater(), &CodeShare::seconds);
  return grown;
}

std::vector<CodeShare> busiest_ranks_extra_code(const Run& run, double factor) {
  const Rank busiest = std::ranges::max_element(run.ranks, {}, &RankFigures::useful)->rank;
  return grown_code(code_of(run, &CodeTime::time, std::array{busiest}), code_of(run), factor);
}

std::pair<CodeKind, double> grown_kind(const Run& run, const Run& base, double factor) {
  std::map<CodeKind, double> more = code_by_kind(run);
  for (const auto& [kind, time] : code_by_kind(base)) more[kind] -= factor * time;
  return *std::ranges::max_element(more, {}, [](const auto& entry) { return entry.second; });
}

std::optional<std::string> changed_file(const Run& run, const Run& base, const CodeShare& function) {
  for (const auto& [path, build_id] : run.job->libraries) {
    if (!path.ends_with('/' + function.library)) continue;
    const bool in_base =
        std::ranges::any_of(base.job->libraries, [&, &path = path, &build_id = build_id](const auto& other) {
          return build_id.empty() ? other.first == path : other.second == build_id;
        });
    if (!in_base) return path;
  }
  return std::nullopt;
}

}  // namespace mpiwhy
