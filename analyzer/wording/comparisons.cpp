#include "analyzer/wording/comparisons.hpp"

#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {

std::string costs_in_both(double in_a, double in_b, bool b_is_slower) {
  return fmt::format("It costs {} in A and {} in B. In {}: ", words::seconds(in_a), words::seconds(in_b),
                     b_is_slower ? "B" : "A");
}

std::string against_perfect_scaling(double computing, double lost, std::string_view base_layout) {
  return fmt::format("The mean rank computes for {}, where perfect scaling from {} gives {}. ",
                     words::seconds(computing), base_layout, words::seconds(computing - lost));
}

std::string does_not_shrink(double in_base, std::string_view base_layout) {
  return fmt::format(" It took {} at {} too, and does not shrink with more cores.", words::seconds(in_base),
                     base_layout);
}

std::string offset_to(Cause cause, const CauseSeconds& excess, double total) {
  const auto share = [&](Cause one) { return excess.or_zero(one) / total; };
  const Cause opposed = std::ranges::min(all_causes, {}, share);
  if (share(cause) <= 1 + least_finding_share || share(opposed) >= 0) return "";
  return fmt::format(" This is more than the whole difference, as {} less goes to {}.",
                     words::seconds(std::abs(excess.or_zero(opposed))), words_of(opposed).phrase);
}

std::string phrase_of(const evidence::OtherTraffic& seen) {
  if (seen.in_bytes)
    return fmt::format("sends {}, against {}", phrases::size(seen.own), phrases::size(seen.other));
  return fmt::format("makes {} that communicate, against {}", words::counted(seen.own, "call"),
                     words::number(seen.other));
}

void advise_on_traffic(const evidence::OtherTraffic& seen, Finding& finding) {
  const std::string cure = fmt::format(
      "The slower run {}. {}", phrase_of(seen),
      seen.in_bytes ? "If the problem is of the same size, compare how it is divided among the ranks (the "
                      "decomposition), and the settings for what they exchange."
                    : "Look for the setting or the change that splits its data into more messages.");
  finding.advice = finding.fix ? cure + ' ' + finding.advice : cure;
}

std::string host_worth(const Run& run, double worth) {
  return fmt::format("A host is worth about {:.1f} of its {}.", worth,
                     words::counted(run.job->ranks_per_host(), "rank"));
}

}  // namespace mpiwhy::wording
