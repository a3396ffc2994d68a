#include "analyzer/rules/code_changes.hpp"

#include "analyzer/model/words.hpp"
#include "analyzer/rules/losses.hpp"

namespace mpiwhy::compare {
namespace {

double total_of(std::span<const CodeShare> code) {
  double total = 0;
  for (const CodeShare& one : code) total += one.seconds;
  return total;
}

}  // namespace

std::vector<CodeShare> slower_functions(const Run& run, const Run& base, double factor) {
  if (!run.has_profile() || !base.has_profile()) return {};
  return grown_code(code_of(run), code_of(base), factor);
}

bool explains_most(std::span<const CodeShare> slower, double seconds) {
  constexpr std::size_t few = 10;
  return !slower.empty() && total_of(slower.first(std::min(slower.size(), few))) >= seconds / 2;
}

bool grows_unevenly(std::span<const CodeShare> slower, const Run& base, double factor) {
  constexpr double clearly = 2;
  if (slower.empty()) return false;
  double own = 0, others = 0;
  for (const FunctionSpread& code : code_of(base))
    (code.name == slower[0].name ? own : others) += factor * code.seconds;
  const bool has_others = others > least_finding_share * (own + others);
  return has_others && slower[0].seconds * others > clearly * total_of(slower.subspan(1)) * own;
}

std::string more_by_kind(const Run& run, const Run& base, double factor) {
  std::map<CodeKind, double> more = code_by_kind(run);
  for (const auto& [kind, time] : code_by_kind(base)) more[kind] -= factor * time;
  const auto& [kind, seconds] =
      *std::ranges::max_element(more, {}, [](const auto& entry) { return entry.second; });
  return fmt::format("The time in {} is {} longer.", words_of(kind).phrase, words::seconds(seconds));
}

std::optional<std::string> changed_library(const Run& run, const Run& base, const CodeShare& function) {
  for (const auto& [path, build_id] : run.job->libraries) {
    if (!path.ends_with('/' + function.library) || path == run.job->program) continue;
    const bool in_base =
        std::ranges::any_of(base.job->libraries, [&, &path = path, &build_id = build_id](const auto& other) {
          return build_id.empty() ? other.first == path : other.second == build_id;
        });
    if (!in_base) return path;
  }
  return std::nullopt;
}

}  // namespace mpiwhy::compare
