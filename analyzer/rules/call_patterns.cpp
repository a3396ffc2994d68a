#include "analyzer/rules/call_patterns.hpp"

#include <numeric>

#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/rules/rules.hpp"
#include "formats/archive/queries.hpp"

namespace mpiwhy::rules {
namespace {

using CallKind = evidence::ManyCalls::Kind;

// To match the head of a queue takes tens of nanoseconds. This is a walk over hundreds of entries.
constexpr Time long_search = std::chrono::microseconds(1);
// No program needs as many communicators, datatypes or windows from one line at a time.
constexpr std::uint64_t many_set_ups = 32;
// A query that takes longer does more than answer.
constexpr Time quickest_work = std::chrono::nanoseconds(100);
// With fewer ranks, the middle one of a chain has all the messages too.
constexpr std::size_t fewest_around_a_root = 4;
constexpr double nearly_all = 0.9;

bool has_any(std::string_view function, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return function.find(part) != std::string_view::npos; });
}

CallKind kind_of_call(std::string_view function) {
  if (formats::archive::is_local_query(function)) return CallKind::queries;
  if (has_any(function, {"_create", "_split", "_dup", "_free", "_commit", "_allocate", "Cart_sub",
                         "Type_vector", "Type_indexed", "Type_contiguous", "_init"}))
    return CallKind::set_up;
  if (has_any(function, {"Win_", "Put", "ccumulate", "Rput", "Rget", "Fetch_and", "Compare_and"}) ||
      function == "MPI_Get")
    return CallKind::one_sided;
  if (has_any(function, {"arrier", "cast", "educe", "ather", "catter", "lltoall", "Scan", "scan"}))
    return CallKind::collectives;
  if (has_any(function, {"Test", "Iprobe", "Improbe"})) return CallKind::polls;
  return has_any(function, {"Send", "send", "ecv", "robe", "Wait", "Start"}) ? CallKind::messages
                                                                             : CallKind::other;
}

// The rank at one end of nearly all messages.
std::optional<evidence::RootTraffic> root_of_messages(const Run& run) {
  std::map<Rank, LinkBytes> ranks;
  std::uint64_t all = 0;
  for (const Edge& edge : run.edges) {
    ranks[edge.from].sent += edge.bytes;
    ranks[edge.to].received += edge.bytes;
    all += edge.bytes;
  }
  for (const auto& [rank, bytes] : ranks) {
    const std::uint64_t own = bytes.sent + bytes.received;
    if (ranks.size() >= fewest_around_a_root && own > 0 && own >= scaled(all, nearly_all))
      return evidence::RootTraffic{rank, own, bytes.sent > bytes.received};
  }
  return std::nullopt;
}

// Ranks that exchange their borders run the same code. A master and its workers do not.
bool hands_out_tasks(const Run& run) {
  std::set<std::string> senders;
  for (std::size_t i = 0; i < run.paths.size(); ++i) {
    const SiteFigures& path = run.paths[i];
    if (2 * path.exchanged <= path.transfers.total()) continue;
    if (has_any(run.function_of(path.site), {"Sendrecv", "Irecv", "Start"})) return false;
    if (path.sent > 0) senders.insert(run.places.all[run.places.of_path[i]].caller.caller);
  }
  return senders.size() > 1 || root_of_messages(run);
}

// Of each path's transfers, the share that one call for all items would save.
std::vector<double> repeated_shares(const Run& run) {
  const bool has_tasks = hands_out_tasks(run), only_polls = polls_beside_work(run);
  // Queries that cost next to nothing show nothing of the work around them.
  const Time telling_time = scaled(run.wall, least_finding_share / 5 * static_cast<double>(run.ranks.size()));
  std::vector<double> shares;
  for (const SiteFigures& path : run.paths) {
    const CallKind kind = kind_of_call(run.function_of(path.site));
    const bool sets_up = kind == CallKind::set_up && path.calls >= many_set_ups * run.ranks.size();
    const bool polls_in_vain = kind == CallKind::polls && only_polls;
    // Queries that were counted stand many to a region, and so show no loop.
    const bool asks_again = kind == CallKind::queries &&
                            path.calls >= formats::archive::calls_before_counting * run.ranks.size() &&
                            path.transfers.total() < quickest_work * static_cast<Time::rep>(path.calls) &&
                            path.transfers.total() >= telling_time;
    shares.push_back(
        sets_up || polls_in_vain || asks_again
            ? 1
            : part_of(path.looped - (has_tasks ? Time{} : path.exchanged), path.transfers.total()));
  }
  return shares;
}

class Patterns {
 public:
  Patterns(const Run& run, Cause cause, Explanations& found)
      : run_(run),
        cause_(cause),
        how_(cause == Cause::network ? Spending::network : Spending::local),
        found_(found),
        total_(seconds_of(found)) {}

  void no_progress() {
    const auto share = [&](const Spent& spent) {
      return part_of(path_of(spent).unprogressed, path_of(spent).transfers.total());
    };
    const SiteFigures* top = top_site(run_, &SiteFigures::unprogressed);
    if (top != nullptr)
      claim(Reason::no_progress,
            evidence::NoProgress{kind_of_call(run_.function_of(top->site)) == CallKind::one_sided}, share);
  }

  // While one rank packs or searches, its partner only polls. So the rank that has most of it tells the
  // share.
  void inside_calls() {
    const auto in_transfers = [](const RankFigures& rank) {
      return rank.transfers.local + rank.transfers.network;
    };
    const Concerned packers = concerned(run_, [](const RankFigures& rank) { return rank.work.packing; });
    const Concerned searchers = concerned(run_, [](const RankFigures& rank) { return rank.work.matching; });
    // Where it takes most of a line's calls, their copying and polling is a part of it.
    const auto is = [&](Activity activity) {
      std::map<std::uint32_t, double> lead;
      for (const Spent& spent : run_.places.in_calls)
        lead[spent.place] += spent.activity == activity ? spent.seconds : -spent.seconds;
      return [=](const Spent& spent) {
        return spent.activity == activity || lead.at(spent.place) > 0 ? 1.0 : 0.0;
      };
    };
    const Time most = run_.most(in_transfers);
    claim(Reason::datatype, evidence::Packing{}, is(Activity::packing), part_of(packers.most, most));
    const std::uint64_t messages =
        totals_of(run_.traffic.local).count + totals_of(run_.traffic.network).count;
    const Time each = run_.sum([](const RankFigures& rank) { return rank.work.matching; }) /
                      std::max<std::int64_t>(messages, 1);
    if (messages > 0 && each >= long_search)
      claim(Reason::matching, evidence::LongQueues{each}, is(Activity::matching),
            part_of(searchers.most, most));
  }

  void many_calls() {
    const std::vector<double> shares = repeated_shares(run_);
    if (const auto seen = many_calls_at(run_, [](std::uint32_t) { return true; }))
      claim(Reason::many_calls, *seen, [&](const Spent& spent) {
        return spent.activity == Activity::packing || spent.activity == Activity::matching
                   ? 0
                   : shares[spent.path];
      });
  }

  void root_bottleneck() {
    const std::optional<evidence::RootTraffic> of_messages = root_of_messages(run_);
    const auto is_rooted = [&](const SiteFigures& path) {
      return has_any(run_.function_of(path.site), {"_Gather", "_Igather", "_Scatter", "_Iscatter"}) &&
             path.sent >= bulk_bytes * path.calls;
    };
    const RankFigures& root = *std::ranges::max_element(
        run_.ranks, {}, [](const RankFigures& rank) { return rank.sent + rank.received; });
    const bool has_large_messages =
        of_messages && of_messages->bytes >= bulk_bytes * (totals_of(run_.traffic.local).count +
                                                           totals_of(run_.traffic.network).count);
    const evidence::RootTraffic seen =
        has_large_messages
            ? *of_messages
            : evidence::RootTraffic{root.rank, std::max(root.sent, root.received), root.sent > root.received};
    // The root may change from call to call.
    const bool has_root =
        2 * seen.bytes > std::max(run_.sum(&RankFigures::sent), run_.sum(&RankFigures::received));
    if (Explanation* one = claim(Reason::root_bottleneck, seen, [&](const Spent& spent) {
          const bool is_message = kind_of_call(run_.function_of(path_of(spent).site)) == CallKind::messages;
          return (has_root && is_rooted(path_of(spent))) || (has_large_messages && is_message) ? 1.0 : 0.0;
        }))
      one->ranks = {seen.root};
  }

 private:
  const SiteFigures& path_of(const Spent& spent) const { return run_.paths[spent.path]; }

  static bool gives_way(const Explanation& one, Reason pattern) {
    // A transfer that stood still has misled every fit.
    if (pattern == Reason::no_progress) return true;
    if (pattern == Reason::root_bottleneck &&
        (one.reason == Reason::latency || one.reason == Reason::small_messages))
      return false;
    if (pattern == Reason::many_calls && (one.reason == Reason::bandwidth || one.reason == Reason::volume))
      return false;
    return !one.reason ? !std::holds_alternative<evidence::ForcedAlgorithm>(one.evidence)
                       : one.reason == Reason::volume || one.reason == Reason::small_messages ||
                             one.reason == Reason::bandwidth || one.reason == Reason::latency;
  }

  // `share_of` is of each piece of the transfers.
  Explanation* claim(Reason reason, evidence::Any seen, const Places::Weight& share_of,
                     double least_share = 0) {
    const Places& places = run_.places;
    Explanation claimed{.reason = reason, .evidence = std::move(seen)};
    claimed.places = places.sum(places.in_calls, [&](const Spent& spent) {
      return spent.how == how_ ? spent.seconds * share_of(spent) : 0;
    });
    const Transfers all = run_.sum(&RankFigures::transfers);
    const double share = std::max(
        seconds_of(claimed.places) / seconds((cause_ == Cause::network ? all.network : all.local) + Time(1)),
        least_share);
    const auto open_seconds = [&](const Explanation& one) {
      return gives_way(one, reason) ? one.seconds : 0;
    };
    const double open = std::transform_reduce(found_.begin(), found_.end(), 0.0, std::plus(), open_seconds);
    claimed.seconds = std::min(share * total_, open);
    if (claimed.places.empty() || claimed.seconds <= least_finding_share * total_) return nullptr;
    const Explanation& giver = *std::ranges::max_element(found_, {}, open_seconds);
    claimed.ranks = giver.ranks;
    // What a launcher can do against the network's costs still holds.
    if (reason == Reason::many_calls || reason == Reason::root_bottleneck) claimed.remedies = giver.remedies;
    for (Explanation& one : found_) one.seconds -= open_seconds(one) * claimed.seconds / open;
    return &found_.emplace_back(std::move(claimed));
  }

  const Run& run_;
  Cause cause_;
  Spending how_;
  Explanations& found_;
  double total_;
};

}  // namespace

std::optional<evidence::ManyCalls> many_calls_at(const Run& run,
                                                 const std::function<bool(std::uint32_t place)>& test) {
  const std::vector<double> shares = repeated_shares(run);
  const SiteFigures* top = nullptr;
  double most = 0;
  for (std::size_t i = 0; i < run.paths.size(); ++i) {
    const SiteFigures& path = run.paths[i];
    // A wait says less than the call that it completes.
    const double time = shares[i] * seconds(path.transfers.total()) *
                        (has_any(run.function_of(path.site), {"Wait", "_free", "lock", "flush"}) ? 1e-3 : 1);
    if (2 * shares[i] > 1 && time > most && test(run.places.of_path[i]))
      std::tie(top, most) = std::pair(&path, time);
  }
  if (top == nullptr) return std::nullopt;
  const CallKind kind = 2 * top->exchanged > top->transfers.total()
                            ? CallKind::tasks
                            : kind_of_call(run.function_of(top->site));
  return evidence::ManyCalls{kind, top->site.function, top->calls, std::max(top->sent, top->received)};
}

// A master and a worker that wait for each other's every small message take turns too.
Explanations tasks_in_turns(const Run& run, double unexplained) {
  const auto calls = many_calls_at(run, [](std::uint32_t) { return true; });
  if (!calls || calls->kind != CallKind::tasks) return {};
  std::set<std::uint32_t> places;
  Time in_loops{};
  for (std::size_t i = 0; i < run.paths.size(); ++i) {
    if (2 * run.paths[i].exchanged <= run.paths[i].transfers.total()) continue;
    in_loops += run.paths[i].waited;
    places.insert(run.places.of_path[i]);
  }
  return {{.reason = Reason::many_calls,
           .seconds = unexplained * part_of(in_loops, run.sum(&RankFigures::waited)),
           .ranks = concerned(run, &RankFigures::critical).ranks,
           .evidence = *calls,
           .places = run.places.where(run.places.critical,
                                      [&](const Spent& spent) { return places.contains(spent.place); })}};
}

void add_call_patterns(const Run& run, Cause cause, Explanations& found) {
  Patterns patterns(run, cause, found);
  patterns.no_progress();
  patterns.inside_calls();
  patterns.many_calls();
  patterns.root_bottleneck();
}

}  // namespace mpiwhy::rules
