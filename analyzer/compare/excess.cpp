#include "analyzer/compare/excess.hpp"

#include <filesystem>

#include "analyzer/rules/arguments.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/caveats.hpp"
#include "analyzer/wording/comparisons.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::compare {

CauseSeconds excess_of(const Run& run, const Run& base, double factor) {
  CauseSeconds excess;
  if (run.clipped_at || base.clipped_at || ended_early(run) || ended_early(base)) return excess;
  double untold = 0;
  for (const Cause cause : all_causes) {
    const double more = run.causes.or_zero(cause) - base.causes.or_zero(cause) * factor;
    const bool is_known = is_exceptional(cause) ? run.causes[cause] || base.causes[cause]
                                                : run.causes[cause] && base.causes[cause];
    if (is_known) {
      excess[cause] = more;
    } else {
      untold += more;
    }
  }
  excess[Cause::compute] = excess[Cause::compute].value_or(0) + untold;
  return excess;
}

std::vector<Cause> main_causes(const CauseSeconds& excess, double recording, double total) {
  const auto share = [&](Cause cause) {
    return (excess.or_zero(cause) - (cause == Cause::compute && excess[cause] ? recording : 0)) / total;
  };
  std::vector<Cause> causes;
  for (const Cause cause : all_causes) {
    if (from_seconds(total) != Time{} && share(cause) >= least_finding_share) causes.push_back(cause);
  }
  std::ranges::stable_sort(causes, std::greater(), share);
  return causes;
}

std::vector<views::Block> findings_blocks(std::vector<Finding> findings, const CauseSeconds& excess,
                                          double recording, double total) {
  const auto if_lost = [&](double time) { return time * total > 0 ? time : 0; };
  double losses = if_lost(recording);
  for (const Cause cause : all_causes)
    losses += if_lost(excess.or_zero(cause) - (cause == Cause::compute ? recording : 0));
  std::vector<views::Block> blocks{views::Findings{std::move(findings), losses}};
  if (std::string offset = wording::on_offset(excess, losses, total); !offset.empty())
    blocks.emplace_back(views::Paragraph{std::move(offset)});
  return blocks;
}

std::optional<double> more_computing(const Run& run, const Run& base, double factor, double excess,
                                     double total) {
  const double rest = excess - more_recording(run, base, factor);
  const double more = computing_of(run) - computing_of(base) * factor, untold = rest - more;
  return more >= untold && rest >= least_finding_share * total ? std::optional(rest) : std::nullopt;
}

std::vector<std::string> mismatches(const Run& a, const Run& b, bool compare_arguments) {
  std::vector<std::string> found;
  const auto note = [&](std::string_view what, const std::string& of_a, const std::string& of_b) {
    found.push_back(fmt::format("{} and {} may not be comparable: they have different {}{}.", a.name, b.name,
                                what, of_a == of_b ? "" : fmt::format(" ('{}' and '{}')", of_a, of_b)));
  };
  const std::filesystem::path program_a = a.job->program;
  const std::filesystem::path program_b = b.job->program;
  if (program_a.empty() || program_b.empty()) return found;
  // By name only: an upgrade moves a program without making it another.
  if (program_a.filename() != program_b.filename())
    note("programs", program_a.filename(), program_b.filename());
  if (compare_arguments && sameness_of(a.job->arguments, b.job->arguments) == Sameness::different)
    note("arguments", a.job->arguments.shown, b.job->arguments.shown);
  return found;
}

void add_caveats(const Run& run, std::vector<std::string>& warnings) {
  for (const std::string& caveat : caveats_of(run))
    warnings.push_back(fmt::format("{}: {}", run.name, caveat));
}

}  // namespace mpiwhy::compare
