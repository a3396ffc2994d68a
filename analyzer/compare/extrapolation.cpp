#include <fmt/format.h>

#include "analyzer/compare/growth.hpp"
#include "analyzer/compare/scaling.hpp"
#include "analyzer/model/words.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy::compare {
namespace {

// Each law has two parameters, so a third size is the first that can contradict one.
constexpr std::size_t fewest_sizes = 3;
// Small runs say less of a large one, and each doubling beyond the runs may bring what none of them shows.
constexpr std::size_t most_sizes = 5;
constexpr double least_noise = 0.005, error_per_doubling = 0.08;
// A grid or a tree changes its shape in steps, so only computing follows a law more closely than this.
constexpr double roughness = 0.05;
constexpr double far_beyond = 16;

using Size = std::vector<const ScaledRun*>;  // the repeats of one layout

// For each number of ranks, the layout of the fullest hosts, which is how a larger job would be run.
std::vector<Size> sizes_in(const Scaling& scaling) {
  std::map<std::size_t, Size> by_ranks;
  const auto threads = [](const ScaledRun& run) { return run.size / static_cast<double>(run.ranks()); };
  const double usual_threads = threads(*std::ranges::max_element(scaling.runs, {}, &ScaledRun::ranks));
  for (const ScaledRun& run : scaling.runs) {
    if (!run.finished || !run.is_compared || run.run.clipped_at || threads(run) != usual_threads) continue;
    Size& size = by_ranks[run.ranks()];
    if (!size.empty() && run.host_count() < size[0]->host_count()) size.clear();
    if (size.empty() || run.host_count() == size[0]->host_count()) size.push_back(&run);
  }
  std::vector<Size> sizes;
  sizes.reserve(by_ranks.size());
  for (auto& [ranks, size] : by_ranks) sizes.push_back(std::move(size));
  if (sizes.size() > most_sizes) sizes.erase(sizes.begin(), sizes.end() - most_sizes);
  return sizes;
}

// The second host brings the network, and with the next ones a host gets its full set of neighbours.
std::span<const Size> with_like_traffic(std::span<const Size> sizes) {
  const auto hosts = [&] { return sizes[0][0]->host_count(); };
  while (hosts() == 1 && sizes.back()[0]->host_count() > 1) sizes = sizes.subspan(1);
  while (hosts() == 2 && sizes.size() > fewest_sizes) sizes = sizes.subspan(1);
  return sizes;
}

using Figure = std::function<double(const Run&)>;

std::vector<double> values_in(const Size& size, const Figure& figure) {
  std::vector<double> values;
  values.reserve(size.size());
  for (const ScaledRun* run : size) values.push_back(figure(run->run));
  return values;
}

// A figure is known to `of_wall` times the wall time, or `of_itself` times its own size.
Growth growth_of(const Figure& figure, double of_wall, double of_itself, std::span<const Size> sizes,
                 double ranks) {
  std::vector<Measurement> points;
  for (const Size& size : sizes) {
    const std::vector<double> values = values_in(size, figure);
    const auto [least, most] = std::ranges::minmax(values);
    points.push_back({static_cast<double>(size[0]->ranks()), median(values),
                      std::max({of_wall * size[0]->cost, of_itself * most, (most - least) / 2, 1e-12})});
  }
  return grown_to(ranks, points);
}

Growth growth_of(Cause cause, std::span<const Size> sizes, double ranks) {
  return growth_of([&](const Run& run) { return run.causes.or_zero(cause); }, least_noise,
                   cause == Cause::compute ? 0 : roughness, sizes, ranks);
}

// With the messages that stay on the host: which of them cross changes in steps, and their sum does not.
double busiest_hosts_bytes(const Run& run) {
  std::vector<LinkBytes> hosts;
  for (const HostLink& host : run.fabric.hosts) hosts.push_back(host.collectives);
  for (const Edge& edge : run.edges) {
    if (!run.job->has_hosts_of(edge.from, edge.to)) continue;
    hosts[run.job->ranks[edge.from].host].sent += edge.bytes;
    hosts[run.job->ranks[edge.to].host].received += edge.bytes;
  }
  return static_cast<double>(std::ranges::max(hosts, {}, &LinkBytes::busier).busier());
}

// The time for the bytes follows their count, which is exact. What computing hides shrinks with it.
Growth growth_of_network(std::span<const Size> sizes, double ranks) {
  const Figure lost = [](const Run& run) { return run.causes.or_zero(Cause::network); };
  const Figure taken = [&](const Run& run) {
    return std::max(lost(run),
                    seconds(run.most([](const RankFigures& rank) { return rank.transfers.network; })));
  };
  const Figure for_bytes = [&](const Run& run) {
    const TransferShares& shares = run.fabric.shares;
    return taken(run) * (shares.bandwidth + shares.congestion + shares.slow_link);
  };
  const auto now = [&](const Figure& figure) { return median(values_in(sizes.back(), figure)); };
  const double work = now([](const Run& run) { return run.causes.or_zero(Cause::compute); });
  const double hidden = (now(taken) - now(lost)) *
                        std::min(growth_of(Cause::compute, sizes, ranks).likely / std::max(work, 1e-12), 1.0);
  const double per_byte = now(for_bytes) / std::max(now(busiest_hosts_bytes), 1.0);
  const Growth bytes = growth_of(busiest_hosts_bytes, 0, least_noise, with_like_traffic(sizes), ranks);
  const Growth rest = growth_of([&](const Run& run) { return taken(run) - for_bytes(run); }, least_noise,
                                roughness, with_like_traffic(sizes), ranks);
  const double likely = std::max(per_byte * bytes.likely + rest.likely - hidden, 0.0);
  return {likely, std::clamp(per_byte * bytes.low + rest.low - (now(taken) - now(lost)), 0.0, likely),
          per_byte * bytes.high + rest.high};
}

Extrapolated predicted_at(std::uint32_t ranks, std::span<const Size> sizes) {
  Extrapolated point{ranks};
  double below = 0, above = 0;
  for (const Cause cause : all_causes) {
    if (!sizes.back()[0]->run.causes[cause]) continue;
    const Growth growth =
        cause == Cause::network
            ? growth_of_network(sizes, ranks)
            : growth_of(cause, cause == Cause::local_communication ? with_like_traffic(sizes) : sizes, ranks);
    point.causes[cause] = growth.likely;
    point.wall += growth.likely;
    below = std::hypot(below, growth.likely - growth.low);
    above = std::hypot(above, growth.high - growth.likely);
  }
  const double doublings = std::max(std::log2(ranks / static_cast<double>(sizes.back()[0]->ranks())), 0.0);
  const double unseen = 1 + usual_noise + error_per_doubling * doublings;
  point.low = std::max(point.wall - below, 0.0) / unseen;
  point.high = (point.wall + above) * unseen;
  return point;
}

// The cause that most exceeds what perfect scaling of the computing would leave.
void conclude(const Scaling& scaling, std::span<const Size> sizes, Extrapolation& extrapolation) {
  const Extrapolated& last = extrapolation.points.back();
  const ScaledRun& base = *sizes[0][0];
  CauseSeconds losses = last.causes;
  losses[Cause::compute] = last.causes.or_zero(Cause::compute) -
                           base.run.causes.or_zero(Cause::compute) *
                               (scaling.weak ? 1 : static_cast<double>(base.ranks()) / last.ranks);
  const Cause worst = std::ranges::max(all_causes, {}, [&](Cause cause) { return losses.or_zero(cause); });
  extrapolation.conclusion =
      fmt::format("{} ranks should take {} ({} to {}).", words::number(last.ranks), words::seconds(last.wall),
                  words::seconds(last.low), words::seconds(last.high));
  if (losses.or_zero(worst) < least_finding_share * last.wall) {
    extrapolation.conclusion += " Up to there, no cause ends the scaling.";
    return;
  }
  extrapolation.limit = worst;
  extrapolation.conclusion +=
      fmt::format(" What will end the scaling is {}, which then takes {} of the time.",
                  worst == Cause::compute ? "computing that does not divide" : words_of(worst).phrase,
                  words::percent(losses.or_zero(worst) / last.wall));
}

}  // namespace

std::optional<std::string> extrapolate(Scaling& scaling, std::span<const std::uint32_t> rank_counts) {
  if (rank_counts.empty()) return std::nullopt;
  const std::vector<Size> sizes = sizes_in(scaling);
  if (sizes.size() < fewest_sizes)
    return fmt::format(
        "too few runs to extrapolate: it needs whole runs of at least {} different rank counts, and these "
        "have {}",
        fewest_sizes, sizes.size());
  for (const std::uint32_t ranks : rank_counts)
    scaling.extrapolation.points.push_back(predicted_at(ranks, sizes));
  conclude(scaling, sizes, scaling.extrapolation);

  const ScaledRun& largest = *sizes.back()[0];
  const auto warn = [&](std::string_view text) { scaling.warnings.emplace_back(text); };
  const std::size_t on_several =
      std::ranges::count_if(sizes, [](const Size& size) { return size[0]->host_count() > 1; });
  if (on_several == 0)
    warn(
        "All runs were on one host, so the extrapolation knows nothing of the network. Add runs on several "
        "hosts.");
  else if (on_several < fewest_sizes)
    warn("Fewer than three sizes ran on several hosts, so the network's growth is little more than a guess.");
  if (largest.run.causes.or_zero(Cause::cpu_contention) >= least_finding_share * largest.cost)
    warn("The largest run waited for CPUs, and the extrapolation takes that to go on. Cure it first.");
  if (rank_counts.back() > far_beyond * static_cast<double>(largest.ranks()))
    warn(
        "The extrapolation goes over 16 times beyond the largest run, where causes may arise that no run "
        "shows.");
  return std::nullopt;
}

}  // namespace mpiwhy::compare
