#include "analyzer/compare/traffic_changes.hpp"

#include "analyzer/compare/same_work.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::compare {
namespace {

constexpr std::size_t most_functions = 3;

std::uint64_t distance(std::uint64_t a, std::uint64_t b) { return std::max(a, b) - std::min(a, b); }

bool differ(std::uint64_t a, std::uint64_t b) {
  return static_cast<double>(distance(a, b)) > least_finding_share * static_cast<double>(std::max(a, b));
}

// Then most of the larger is extra.
bool differ_twofold(std::uint64_t a, std::uint64_t b) { return a != b && distance(a, b) >= std::min(a, b); }

bool are_counted(const Run& a, const Run& b) {
  return shows_waits(a) && shows_waits(b) && !ended_early(a) && !ended_early(b);
}

double communication_seconds(const Run& run) {
  return run.causes.or_zero(Cause::network) + run.causes.or_zero(Cause::local_communication);
}

}  // namespace

std::vector<Difference> traffic_differences(const Run& a, const Run& b) {
  if (!are_counted(a, b)) return {};
  std::vector<Difference> differences;
  const FunctionFigures all_a = communication_of(a), all_b = communication_of(b);
  if (differ(all_a.sent, all_b.sent))
    differences.push_back({"traffic", "bytes sent", phrases::size(all_a.sent), phrases::size(all_b.sent)});

  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> calls;
  for (const auto& [name, figures] : communicating_functions(a)) calls[name].first = figures.calls;
  for (const auto& [name, figures] : communicating_functions(b)) calls[name].second = figures.calls;
  std::vector<std::pair<std::uint64_t, Difference>> changed;
  for (const auto& [name, counts] : calls) {
    const auto [in_a, in_b] = counts;
    if (differ(in_a, in_b))
      changed.push_back(
          {distance(in_a, in_b), {"traffic", "calls of " + name, words::number(in_a), words::number(in_b)}});
  }
  std::ranges::stable_sort(changed, std::greater(), [](const auto& one) { return one.first; });
  for (std::size_t i = 0; i < std::min(changed.size(), most_functions); ++i)
    differences.push_back(changed[i].second);
  return differences;
}

bool has_costly_traffic(const Run& slower, const Run& faster) {
  if (!are_counted(slower, faster) || slower.ranks.size() != faster.ranks.size()) return false;
  const FunctionFigures more = communication_of(slower), less = communication_of(faster);
  const bool has_grown = differ_twofold(more.sent, less.sent)
                             ? more.sent > less.sent
                             : differ_twofold(more.calls, less.calls) && more.calls > less.calls;
  return has_grown && communication_seconds(slower) - communication_seconds(faster) >=
                          least_finding_share * seconds(slower.wall - faster.wall);
}

evidence::OtherTraffic traffic_against(const Run& run, const Run& other) {
  const FunctionFigures own = communication_of(run), its = communication_of(other);
  if (differ_twofold(own.sent, its.sent)) return {true, own.sent, its.sent};
  return {false, own.calls, its.calls};
}

}  // namespace mpiwhy::compare
