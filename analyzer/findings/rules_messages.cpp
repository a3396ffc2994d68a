#include "analyzer/findings/rules.hpp"
#include "analyzer/replay/placement.hpp"

namespace mpiwhy::rules {
namespace {

// Within a host, even over TCP. A call that takes longer was busy with something other than a small message.
constexpr double slowest_small_message = 500e-6;
// A collective takes a few dozen latencies at most; time beyond that has another reason.
constexpr double most_latencies = 50;
constexpr double worst_latency = 2e-3;  // of any network that a cluster is built with
// What explains this share of a time is its main reason.
constexpr double most_of_it = 0.5;
// Another map is worth naming if it takes this share off the busiest link.
constexpr double clear_relief = 0.2;

// "1,200 messages of 8.00 kB on average and 40 collectives"
std::string traffic_phrase(const SizeClass& messages, std::uint64_t collectives) {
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
double time_per_operation(const Run& run, Time transfer, const SizeClass& messages,
                          std::uint64_t collectives) {
  return seconds(transfer) /
         static_cast<double>(std::max<std::uint64_t>(2 * messages.count + collectives * run.ranks.size(), 1));
}

std::optional<Reason> network_reason(const Run& run) {
  const LinkFit& link = run.links.network;
  const Time transfer = run.sum(&RankFigures::transfers).network;
  const double in_bulk = part_of(run.sum(&RankFigures::bulk).network, transfer);
  const SizeClass messages = totals_of(run.traffic.network);
  if (messages.count + run.traffic.network_collectives == 0) return std::nullopt;
  const bool latency_fits = time_per_operation(run, transfer, messages, run.traffic.network_collectives) <=
                            most_latencies * link.latency.value_or(worst_latency);
  auto latency = latency_fits ? std::optional(Reason::latency) : std::nullopt;
  if (!link.bandwidth) return in_bulk < most_of_it ? latency : std::nullopt;

  const auto link_bytes = static_cast<double>(busiest_link_bytes(run, placement_of(run)));
  // Without a small message to compare with, one of a few kilobytes may be slow for either reason.
  const auto operations = static_cast<double>(messages.count + run.traffic.network_collectives);
  if (!link.latency && link_bytes / operations < bulk_bytes) return std::nullopt;
  if (link_bytes / *link.bandwidth >= most_of_it * run.causes.or_zero(Cause::network))
    return Reason::bandwidth;
  if (in_bulk < most_of_it) return latency;
  // Large messages, and a link that is not full: compare what one of them pays for each.
  const SizeClass large = totals_of(std::span(run.traffic.network).subspan(std::bit_width(bulk_bytes)));
  const double usual = large.count > 0 ? static_cast<double>(large.bytes) / static_cast<double>(large.count)
                                       : link_bytes / operations;
  return link.least_latency > usual / *link.bandwidth ? Reason::latency : Reason::bandwidth;
}

// Only a simulation can price a map, so this gives the bytes and leaves the seconds to `predict`.
std::string better_map_advice(const Run& run) {
  const auto proposal = propose_placement(run);
  if (!proposal || static_cast<double>(busiest_link_bytes(run, proposal->hosts)) >
                       (1 - clear_relief) * static_cast<double>(busiest_link_bytes(run, placement_of(run))))
    return "";
  const std::string trace = words::shell_word(run.name);
  return fmt::format(
      "With ranks that talk to each other on one host, {} would cross instead of {}: {}. ",
      phrases::size(proposal->network_bytes), phrases::size(totals_of(run.traffic.network).bytes),
      proposal->in_blocks
          ? fmt::format("try {}; `mpiwhy predict {}` says what that saves",
                        advice::consecutive_ranks_together(*run.job), trace)
          : fmt::format("`mpiwhy predict {} --rankfile FILE` writes that map, and says what it saves",
                        trace));
}

std::string network_advice(const Run& run, std::optional<Reason> reason) {
  const Job& job = *run.job;
  std::string text = better_map_advice(run);
  text += text.empty() ? "Run" : "Or run";
  text += job.ranks.size() <= job.host_of(run.ranks.front().rank).cores.value_or(0)
              ? fmt::format(" on one host, which has the cores for it: {}.",
                            advice::ranks_per_host(job, job.ranks.size()))
              : " on fewer hosts, or give each a larger part of the problem.";
  if (job.uses_tcp_between_hosts()) {
    text += fmt::format(
        " The data went over TCP; if the hosts have a faster network, see why MPI passed it over with {}.",
        advice::show_transport(job));
  }
  if (!reason)
    return text + " To tell latency from bandwidth, run `osu_latency` and `osu_bw` on these hosts.";
  return text + fmt::format(" `mpiwhy predict {}` shows what {} would save.", words::shell_word(run.name),
                            reason == Reason::latency ? "a lower latency" : "a faster link");
}

bool uses_tcp_within_host(const Run& run, const RankFigures& rank) {
  const Transports& transports = run.job->ranks[rank.rank].transports;
  return transports.tcp_within_host && !transports.shared_memory;
}

}  // namespace

Explanations network(const Run& run) {
  const auto users = phrases::concerned(run, [](const RankFigures& rank) { return rank.transfers.network; });
  Explanation found{.reason = network_reason(run), .ranks = users.ranks};
  found.evidence =
      fmt::format("{} on {} between hosts.{}", phrases::spent(run, users),
                  traffic_phrase(totals_of(run.traffic.network), run.traffic.network_collectives),
                  fit_phrase(run.links.network, true));
  if (const auto speed = run.job->host_of(users.worst->rank).link_bytes_per_second)
    found.evidence += fmt::format(" The host gives its link's speed as {}.", words::bit_rate(*speed));
  if (found.reason == Reason::bandwidth && run.links.network.bandwidth) {
    const std::uint64_t bytes = busiest_link_bytes(run, placement_of(run));
    found.evidence += fmt::format(" At the measured rate the busiest link needs {} for its {}.",
                                  words::seconds(static_cast<double>(bytes) / *run.links.network.bandwidth),
                                  phrases::size(bytes));
  }
  found.evidence += phrases::mostly_in(run, [](const SiteFigures& site) { return site.transfers.network; });
  found.advice = network_advice(run, found.reason);
  return {found};
}

// Ranks that use TCP are one part. The others' time is split by the size of what they moved.
Explanations local_communication(const Run& run) {
  const SizeClass messages = totals_of(run.traffic.local);
  const std::uint64_t collectives = run.traffic.collectives - run.traffic.network_collectives;
  const auto with_tcp = [&](bool wanted, Transfers RankFigures::*kind) {
    return [&run, wanted, kind](const RankFigures& rank) {
      return uses_tcp_within_host(run, rank) == wanted ? (rank.*kind).local : Time{};
    };
  };
  const auto over_tcp = phrases::concerned(run, with_tcp(true, &RankFigures::transfers));
  const auto others = phrases::concerned(run, with_tcp(false, &RankFigures::transfers));
  const Time transfer = run.sum(with_tcp(false, &RankFigures::transfers));
  const Time in_bulk = run.sum(with_tcp(false, &RankFigures::bulk));
  const Time large = from_seconds(seconds(others.most) * part_of(in_bulk, transfer));

  Explanations found;
  if (!run.job->hosts_known) {
    found = {{.ranks = others.ranks,
              .advice = "This trace does not name the hosts, so some of this may be the network. Record the "
                        "job with `mpiwhy record` to find out."}};
  } else {
    found = {{Reason::tcp_within_host, over_tcp.most, over_tcp.ranks,
              "The ranks had TCP connections to their own host, and no shared-memory segment.",
              fmt::format("Let MPI use shared memory: try {}.", advice::shared_memory(*run.job))},
             {Reason::volume, large, others.ranks,
              fmt::format("Messages of {} bytes or more take that time.", words::number(bulk_bytes)),
              "Use fewer ranks with more threads each, or a larger problem, so that there is less boundary "
              "for the same work."},
             {std::nullopt, others.most - large, others.ranks, "The trace shows no message that explains it.",
              "Look at the call site named above; the trace shows no message that explains its time."}};
    if (messages.count + collectives > 0 &&
        time_per_operation(run, transfer - in_bulk, messages, collectives) < slowest_small_message) {
      found.back() = {
          Reason::small_messages, others.most - large, others.ranks,
          fmt::format("Messages under {} bytes take that time.", words::number(bulk_bytes)),
          "Use fewer ranks or a larger problem: each rank has too little work between its messages."};
    }
  }
  Explanation& largest = *std::ranges::max_element(found, {}, &Explanation::lost);
  const bool is_tcp = largest.reason == Reason::tcp_within_host;
  const phrases::Concerned& users = is_tcp ? over_tcp : others;
  largest.evidence =
      fmt::format("{} on {}{}, against {} of computing.{}{}{}", phrases::spent(run, users),
                  traffic_phrase(messages, collectives), run.job->hosts_known ? " within a host" : "",
                  phrases::time(users.worst->useful), fit_phrase(run.links.local, false),
                  phrases::mostly_in(run, [](const SiteFigures& site) { return site.transfers.local; }),
                  is_tcp ? ' ' + largest.evidence : "");
  return found;
}

}  // namespace mpiwhy::rules
