#include "analyzer/findings/findings.hpp"
#include "analyzer/findings/rules.hpp"
#include "analyzer/placement/placement.hpp"

namespace mpiwhy::rules {
namespace {

constexpr double slowest_small_message = 500e-6;  // within a host

// "1,200 messages of 8.00 kB on average and 40 collectives"
std::string traffic_phrase(const MessageTotals& messages, std::uint64_t collectives) {
  std::vector<std::string> parts;
  if (messages.count > 0) {
    parts.push_back(fmt::format("{} of {} on average", words::counted(messages.count, "message"),
                                phrases::size(messages.bytes / messages.count)));
  }
  if (collectives > 0) parts.push_back(words::counted(collectives, "collective"));
  return parts.empty() ? "one-sided or other calls" : words::list(parts);
}

std::string fit_phrase(const LinkFit& link, bool as_bits) {
  std::vector<std::string> parts;
  if (link.latency) parts.push_back("a latency of " + words::seconds(*link.latency));
  if (link.bandwidth)
    parts.push_back(as_bits ? words::bit_rate(*link.bandwidth) : words::bytes(*link.bandwidth) + "/s");
  return parts.empty() ? "" : fmt::format(" The trace's own messages show {}.", words::list(parts));
}

// The transfer time of one rank's part in one operation.
double time_per_operation(const Run& run, Time transfer, const MessageTotals& messages,
                          std::uint64_t collectives) {
  return seconds(transfer) /
         static_cast<double>(std::max<std::uint64_t>(2 * messages.count + collectives * run.ranks.size(), 1));
}

std::optional<std::string> network_reason(const Run& run) {
  const LinkFit& link = run.links.network;
  const Time transfer = run.sum(&RankFigures::transfers).network;
  const double in_bulk = part_of(run.sum(&RankFigures::bulk).network, transfer);
  const MessageTotals messages = totals_of(run.traffic.network);
  if (messages.count + run.traffic.network_collectives == 0) return std::nullopt;
  // A collective takes a few dozen latencies at most; time beyond that has another reason.
  constexpr double most_latencies = 50;
  constexpr double worst_latency = 2e-3;
  const bool latency_fits = time_per_operation(run, transfer, messages, run.traffic.network_collectives) <=
                            most_latencies * link.latency.value_or(worst_latency);
  auto latency = latency_fits ? std::optional<std::string>("latency") : std::nullopt;
  if (!link.bandwidth) return in_bulk < 0.5 ? latency : std::nullopt;

  const auto link_bytes = static_cast<double>(busiest_link_bytes(run, placement_of(run)));
  // Without a small message to compare with, one of a few kilobytes may be slow for either reason.
  const auto operations = static_cast<double>(messages.count + run.traffic.network_collectives);
  if (!link.latency && link_bytes / operations < bulk_bytes) return std::nullopt;
  if (2 * link_bytes / *link.bandwidth >= run.causes[Cause::network].value_or(0)) return "bandwidth";
  if (in_bulk < 0.5) return latency;
  // Large messages, and a link that is not full: compare what one of them pays for each.
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  for (const SizeClass& size : std::span(run.traffic.network).subspan(std::bit_width(bulk_bytes))) {
    count += size.count;
    bytes += size.bytes;
  }
  const double usual =
      count > 0 ? static_cast<double>(bytes) / static_cast<double>(count) : link_bytes / operations;
  return link.least_latency > usual / *link.bandwidth ? "latency" : "bandwidth";
}

// Empty unless another map of ranks to hosts would save a finding's worth of time.
std::string better_map_advice(const Run& run) {
  const auto proposal = propose_placement(run);
  if (!proposal) return "";
  const double before = static_cast<double>(busiest_link_bytes(run, placement_of(run)));
  const double gain = run.causes[Cause::network].value_or(0) *
                      (1 - static_cast<double>(busiest_link_bytes(run, proposal->hosts)) / before);
  if (gain < least_finding_share * seconds(run.wall)) return "";
  const std::string how =
      proposal->in_blocks
          ? "try " + Dialect(run).neighbours_together()
          : fmt::format("`mpiwhy predict {} --rankfile FILE` writes that map", words::shell_word(run.name));
  return fmt::format(
      "With ranks that talk to each other on one host, {} would cross instead of {}, saving roughly {}: {}. ",
      phrases::size(proposal->network_bytes), phrases::size(totals_of(run.traffic.network).bytes),
      words::seconds(gain), how);
}

std::string network_advice(const Run& run, const std::optional<std::string>& reason) {
  const Dialect dialect(run);
  const Rank first = run.ranks.front().rank;
  const std::size_t ranks = run.definitions->ranks.size();
  const auto cores = run.definitions->number(first, property::host_cores);
  std::string advice = better_map_advice(run);
  advice += advice.empty() ? "Run" : "Or run";
  advice += cores && static_cast<double>(ranks) <= *cores
                ? fmt::format(" on one host, which has the cores for it: {}.", dialect.ranks_per_host(ranks))
                : " on fewer hosts, or give each a larger part of the problem.";
  if (used_tcp(run)) {
    advice += fmt::format(
        " The data went over TCP; if the hosts have a faster network, see why MPI passed it over with {}.",
        dialect.show_transport());
  }
  if (!reason)
    return advice + " To tell latency from bandwidth, run `osu_latency` and `osu_bw` on these hosts.";
  return advice + fmt::format(" `mpiwhy predict {}` shows what {} would save.", words::shell_word(run.name),
                              reason == "latency" ? "a lower latency" : "a faster link");
}

}  // namespace

Finding network(const Run& run) {
  const auto users = phrases::concerned(run, [](const RankFigures& rank) { return rank.transfers.network; });
  Finding finding{.reason = network_reason(run), .ranks = users.ranks};
  finding.evidence =
      fmt::format("{} spent up to {} on {} between hosts.{}",
                  words::capitalized(phrases::ranks_on_hosts(run, users.ranks)), phrases::time(users.most),
                  traffic_phrase(totals_of(run.traffic.network), run.traffic.network_collectives),
                  fit_phrase(run.links.network, true));
  if (const auto speed = run.definitions->number(users.worst->rank, property::link_bits_per_second)) {
    finding.evidence += fmt::format(" The host gives its link's speed as {}.", words::bit_rate(*speed / 8));
  }
  if (finding.reason == "bandwidth" && run.links.network.bandwidth) {
    const std::uint64_t bytes = busiest_link_bytes(run, placement_of(run));
    finding.evidence += fmt::format(" At the measured rate the busiest link needs {} for its {}.",
                                    words::seconds(static_cast<double>(bytes) / *run.links.network.bandwidth),
                                    phrases::size(bytes));
  }
  finding.evidence += phrases::mostly_in(run, [](const SiteFigures& site) { return site.transfers.network; });
  finding.advice = network_advice(run, finding.reason);
  return finding;
}

Finding local_communication(const Run& run) {
  const auto users = phrases::concerned(run, [](const RankFigures& rank) { return rank.transfers.local; });
  const MessageTotals messages = totals_of(run.traffic.local);
  const std::uint64_t collectives = run.traffic.collectives - run.traffic.network_collectives;
  const bool hosts_known = run.definitions->hosts_known;
  Finding finding{.ranks = users.ranks};
  finding.evidence =
      fmt::format("{} spent up to {} on {}{}, against {} of computing.{}{}",
                  words::capitalized(phrases::ranks_on_hosts(run, users.ranks)), phrases::time(users.most),
                  traffic_phrase(messages, collectives), hosts_known ? " within a host" : "",
                  phrases::time(users.worst->useful), fit_phrase(run.links.local, false),
                  phrases::mostly_in(run, [](const SiteFigures& site) { return site.transfers.local; }));
  const Rank worst = users.worst->rank;
  const double in_bulk = part_of(run.sum(&RankFigures::bulk).local, run.sum(&RankFigures::transfers).local);
  if (!hosts_known) {
    finding.advice =
        "This trace does not name the hosts, so some of this may be the network. Record the job with "
        "`mpiwhy record` to find out.";
  } else if (has_transport(run, worst, "tcp_local") && !has_transport(run, worst, "shared_memory")) {
    finding.reason = "tcp_within_host";
    finding.evidence += " The ranks had TCP connections to their own host, and no shared-memory segment.";
    finding.advice = fmt::format("Let MPI use shared memory: try {}.", Dialect(run).shared_memory());
  } else if (in_bulk >= 0.5) {
    finding.reason = "volume";
    finding.advice =
        "Use fewer ranks with more threads each, or a larger "
        "problem, so that there is less boundary for the same work.";
  } else if (messages.count + collectives > 0 &&
             time_per_operation(run, run.sum(&RankFigures::transfers).local, messages, collectives) <
                 slowest_small_message) {
    finding.reason = "small_messages";
    finding.advice =
        "Use fewer ranks or a larger problem: each rank has too little work between its messages.";
  } else {
    finding.advice = "Look at the call site named above; the trace shows no message that explains its time.";
  }
  return finding;
}

}  // namespace mpiwhy::rules
