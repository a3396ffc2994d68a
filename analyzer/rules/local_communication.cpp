#include "analyzer/advice/host_capacity.hpp"
#include "analyzer/model/transport.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// Even TCP does better within a host. A call that takes longer was busy with something else than its data.
constexpr double slowest_rate = 250e6, slowest_small_message = 50e-6;
// A collective takes a few dozen latencies at most.
constexpr double most_latencies = 50;

// Half the ranks do twice the work each.
std::string on_fewer_ranks(const Run& run) {
  const double work = run.causes.or_zero(Cause::compute);
  if (work < run.causes.or_zero(Cause::local_communication))
    return "Half as many ranks may be faster; `mpiwhy sweep` measures that.";
  return fmt::format("Fewer ranks would not be faster: half as many add {} of computing.",
                     words::seconds(work));
}

void blame_tcp(const Run& run, const SizeClass& messages, std::uint64_t collectives, Explanation& found) {
  const std::uint64_t bytes = tcp_bytes_of(run, &Transports::tcp_local_bytes);
  found.reason = Reason::tcp_within_host;
  found.evidence = fmt::format("The ranks sent {} over TCP to their own host.",
                               bytes > 0 ? phrases::size(bytes) : "their data");
  const advice::Remedy any = advice::any_transport(*run.job);
  found.propose(any.fix ? fmt::format("Let MPI use shared memory: run the job {}.", any.text)
                        : fmt::format("None of the job's settings chose that. See why MPI did with {}.",
                                      advice::show_transport(*run.job)),
                any.fix,
                run.causes.or_zero(Cause::local_communication) -
                    seconds_in_memory(run, messages, collectives, run.traffic.local_collective_bytes));
}

double saved_by_good_algorithm(const Run& run, const SlowCollective& slow) {
  Time spent{};
  for (const SiteFigures& site : run.sites)
    spent += site.site.function == slow.function ? site.transfers.local : Time{};
  const double good = seconds_in_memory(run, {}, 1, slow.bytes * slow.members);
  return std::min(seconds(spent) / static_cast<double>(run.ranks.size()),
                  run.causes.or_zero(Cause::local_communication)) *
         (1 - good / slow.took);
}

// Only where the count or the bytes of the messages account for the time.
Explanations by_size(const Run& run, const phrases::Concerned& users, const SizeClass& messages,
                     std::uint64_t collectives) {
  const Time transfer = run.sum(&RankFigures::transfers).local, in_bulk = run.sum(&RankFigures::bulk).local;
  const double slow_share = run.fabric.local_shares.slow_collective;
  const SlowCollective& slow = run.fabric.local_slow_collective;
  // The slow collective's share is of the calls that complete something; it cannot pass its class of size.
  const Time slow_time =
      std::min(scaled(transfer, slow_share), slow.bytes >= bulk_bytes ? in_bulk : transfer - in_bulk);
  const Time large = in_bulk - (slow.bytes >= bulk_bytes ? slow_time : Time{}),
             small = transfer - slow_time - large;

  const auto bytes = static_cast<double>(messages.bytes + run.traffic.local_collective_bytes);
  const auto parts = static_cast<double>(2 * messages.count + collectives * run.job->ranks_per_host());
  const bool bytes_explain = seconds(large) <= 2 * bytes / slowest_rate;  // both ends spend the time
  const bool count_explains =
      seconds(small) <=
      parts * std::max(most_latencies * run.links.local.latency.value_or(0), slowest_small_message);
  const auto share = [&](Time time) { return scaled(users.most, part_of(time, transfer)); };
  Explanations found = {
      {Reason::volume, share(bytes_explain ? large : Time{}), users.ranks,
       fmt::format("Messages of {} bytes or more take that time.", words::number(bulk_bytes)),
       "A larger problem has less boundary for the same work. " + on_fewer_ranks(run)},
      {Reason::small_messages, share(count_explains ? small : Time{}), users.ranks,
       fmt::format("Messages under {} bytes take that time.", words::number(bulk_bytes)),
       "Each rank has little work between its messages; a larger problem has more. " + on_fewer_ranks(run)},
      {std::nullopt, share((bytes_explain ? Time{} : large) + (count_explains ? Time{} : small)), users.ranks,
       "The messages' number and size do not explain that time.",
       "Look at the call site named above for a costly datatype or operation, and run `osu_bw` within one "
       "host to check MPI itself."}};
  if (slow_time > Time{}) {
    Explanation& described = found.emplace_back(slow_collective(run, slow));
    described.reason = Reason::slow_local_collective;
    described.lost = share(slow_time);
    described.ranks = users.ranks;
    if (described.fix) described.fix->saves = saved_by_good_algorithm(run, slow);
  }
  return found;
}

}  // namespace

Explanations local_communication(const Run& run) {
  const SizeClass messages = totals_of(run.traffic.local);
  const std::uint64_t collectives = run.traffic.collectives - run.traffic.network_collectives;
  const auto users = phrases::concerned(run, [](const RankFigures& rank) { return rank.transfers.local; });
  const std::optional<bool> over_tcp = uses_tcp_within_hosts(run);
  Explanations found{{.lost = users.most, .ranks = users.ranks}};
  if (!run.job->hosts_known) {
    found[0].evidence = "This trace does not name the hosts, so some of this may be the network.";
    found[0].advice = "Record the job with `mpiwhy record` to find out.";
  } else if (!over_tcp) {
    found[0].evidence = "This trace does not say whether shared memory or TCP carried the data.";
    found[0].advice = "To find out, record a run that reaches MPI_Finalize, with this release of mpiwhy.";
  } else if (*over_tcp) {
    blame_tcp(run, messages, collectives, found[0]);
  } else {
    found = by_size(run, users, messages, collectives);
  }
  Explanation& largest = *std::ranges::max_element(found, {}, &Explanation::lost);
  largest.evidence =
      fmt::format("{} on {}{}, against {} of computing.{} {}{}", phrases::spent(run, users),
                  phrases::traffic(messages, collectives), run.job->hosts_known ? " within a host" : "",
                  phrases::time(users.worst->useful), phrases::fit(run.links.local), largest.evidence,
                  phrases::mostly_in(run, [](const SiteFigures& site) { return site.transfers.local; }));
  return found;
}

}  // namespace mpiwhy::rules
