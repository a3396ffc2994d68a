#include "analyzer/wording/comparisons.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {

namespace {

// Each identifier of the list, as in formats/archive/names.hpp.
std::string transports_in_words(std::string text) {
  constexpr std::pair<std::string_view, std::string_view> names[] = {{",", ", "},
                                                                     {"shared_memory", "shared memory"},
                                                                     {"tcp_local", "TCP within a host"},
                                                                     {"tcp_remote", "TCP between hosts"},
                                                                     {"rdma", "RDMA"}};
  for (const auto& [name, phrase] : names) boost::replace_all(text, name, phrase);
  boost::replace_all(text, ",  ", ", ");
  return text;
}

}  // namespace

std::string times_as_long(double change) {
  return fmt::format("{:.{}f} times as long", 1 + change, change < 9 ? 1 : 0);
}

std::string against_perfect_scaling(double own, double lost, double in_base, std::string_view base_layout) {
  return fmt::format("{}, against {} at {}; perfect scaling would give {}", words::seconds(own),
                     words::seconds(in_base), base_layout, words::seconds(std::max(own - lost, 0.0)));
}

std::string on_offset(const CauseSeconds& excess, double losses, double total) {
  const auto share = [&](Cause one) { return excess.or_zero(one) / total; };
  const Cause opposed = std::ranges::min(all_causes, {}, share);
  if (losses / total <= 1 + least_finding_share || share(opposed) >= 0) return "";
  return fmt::format("Shares are of {}, as other causes make up for {} of that: above all \"{}\".",
                     words::seconds(std::abs(losses)), words::seconds(std::abs(losses - total)),
                     words_of(opposed).label);
}

DifferenceWords in_words(const Difference& difference) {
  const auto value = [&](const std::optional<std::string>& text) -> std::string {
    if (!text) return difference.kind == "loaded_library" ? "not loaded" : "not set";
    return difference.kind == "transport" ? transports_in_words(*text) : *text;
  };
  return {words::capitalized(boost::replace_all_copy(difference.kind, "_", " ")), difference.name,
          value(difference.a), value(difference.b)};
}

std::string phrase_of(const evidence::OtherTraffic& seen) {
  if (seen.in_bytes)
    return fmt::format("sends {}, against {}", phrases::size(seen.own), phrases::size(seen.other));
  return fmt::format("makes {} that communicate, against {}", words::counted(seen.own, "call"),
                     words::number(seen.other));
}

void advise_on_traffic(const evidence::OtherTraffic& seen, Finding& finding) {
  if (!finding.advice.empty()) {
    finding.further_advice.insert(0, ' ' + finding.advice);
    finding.details.insert(0, finding.advice + (finding.details.empty() ? "" : "\n"));
  }
  finding.advice =
      seen.in_bytes ? "This run sends far more data: compare the two runs' sizes, decompositions and halos."
                    : "This run makes far more calls: look for what splits its data into more messages.";
}

std::string host_worth(const Run& run, double worth) {
  return fmt::format("A host is worth about {:.1f} of its {}.", worth,
                     words::counted(run.job->ranks_per_host(), "rank"));
}

}  // namespace mpiwhy::wording
