#include "analyzer/advice/remedies.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

using GpuSource = GpuFigures::Source;
using RankTime = std::function<Time(const RankFigures&)>;

// Every program with a GPU has some host code, and copies its data in and out. Less than these shares of the
// run is no finding.
constexpr double least_idle_share = 0.25, least_copying_share = 0.1;

Basis basis_by(GpuSource source) {
  return source == GpuSource::timeline ? Basis::measured
         : source == GpuSource::none   ? Basis::assumed
                                       : Basis::modelled;
}

// The mean rank's is computing; the busiest rank's beyond that is imbalance.
double seconds_under(const Run& run, Cause cause, const RankTime& figure, double unexplained) {
  if (cause == Cause::compute) return std::min(run.mean_seconds(figure), unexplained);
  const RankFigures& busiest = *std::ranges::max_element(run.ranks, {}, &RankFigures::useful);
  const double excess = seconds(busiest.useful) - run.mean_seconds(&RankFigures::useful),
               own = seconds(figure(busiest)) - run.mean_seconds(figure);
  if (excess <= 0 || own < like_ranks_differ_by * excess) return 0;
  return std::min(own / excess * run.causes.or_zero(cause), unexplained);
}

Explanations copies_under(const Run& run, Cause cause, double unexplained) {
  const double least = least_copying_share * seconds(run.wall);
  const RankTime shown = [](const RankFigures& rank) { return rank.gpu.copying; };
  const RankTime at_most = [](const RankFigures& rank) {
    return rank.gpu.source == GpuSource::none ? rank.gpu.copy_calls : Time{};
  };
  const bool is_shown = seconds(run.most(shown)) >= least;
  if (!is_shown && (cause != Cause::compute || run.mean_seconds(at_most) < least)) return {};
  const RankTime& figure = is_shown ? shown : at_most;
  const double lost = seconds_under(run, cause, figure, unexplained);
  if (lost <= 0) return {};
  const Concerned users = concerned(run, figure);
  const GpuFigures& worst = users.worst->gpu;
  return {{.reason = Reason::gpu_copies,
           .seconds = lost,
           .basis = !is_shown                           ? Basis::assumed
                    : worst.source == GpuSource::driver ? Basis::modelled
                                                        : Basis::measured,
           .ranks = users.ranks,
           .evidence = evidence::GpuCopies{users.worst->rank, users.most, worst},
           .places = run.places.sum(run.places.gpu_copies)}};
}

bool is_gpu_wait(const Spent& spent) { return blocks_on_gpu(spent.activity); }

double share_of_gpu_waits_on_path(const Run& run) {
  const double all = seconds_of(places_of(run, Cause::serialization));
  return all > 0 ? seconds_of(places_of(run, Cause::serialization, is_gpu_wait)) / all : 0;
}

// The fullest GPU of a host that also has one of that model which nobody used.
std::optional<evidence::GpuShared> sharing_among(const Run& run, std::span<const Gpu> gpus) {
  const Gpu& fullest = *std::ranges::max_element(gpus, {}, [](const Gpu& gpu) { return gpu.ranks.size(); });
  evidence::GpuShared seen{fullest};
  std::set<Rank> users;
  for (const Gpu& gpu : gpus) {
    const bool is_idle = gpu.ranks.empty() && gpu.processes == 0 && gpu.busy &&
                         part_of(*gpu.busy, run.wall) < least_finding_share;
    seen.has_unlike_gpus = seen.has_unlike_gpus || gpu.name != fullest.name;
    if (gpu.name != fullest.name || (gpu.ranks.empty() && !is_idle)) continue;
    seen.usable.push_back(gpu.index);
    seen.idle += is_idle ? 1 : 0;
    users.insert(gpu.ranks.begin(), gpu.ranks.end());
  }
  if (seen.idle == 0 || !fullest.busy) return std::nullopt;
  seen.ranks_each = (users.size() + seen.usable.size() - 1) / seen.usable.size();
  return seen.ranks_each < fullest.ranks.size() ? std::optional(seen) : std::nullopt;
}

// Kernels of several processes take turns. With fewer beside it, a rank still waits for its share of them.
Explanations sharing_under(const Run& run, Cause cause, double unexplained) {
  std::map<std::uint32_t, evidence::GpuShared> by_host;
  std::map<Rank, std::pair<Time, Time>> kernels;  // of its GPU: those that would stay there, and the others
  for (auto first = run.gpus.begin(), end = first; first != run.gpus.end(); first = end) {
    end = std::ranges::upper_bound(run.gpus, first->host, {}, &Gpu::host);
    const auto seen = sharing_among(run, {first, end});
    if (!seen) continue;
    by_host.emplace(first->host, *seen);
    for (const Gpu& gpu : std::span(first, end)) {
      if (gpu.ranks.size() <= seen->ranks_each || !gpu.busy) continue;
      const Time staying =
          scaled(*gpu.busy, static_cast<double>(seen->ranks_each) / static_cast<double>(gpu.ranks.size()));
      for (const Rank rank : gpu.ranks) kernels[rank] = {staying, *gpu.busy - staying};
    }
  }
  if (kernels.empty()) return {};
  const RankTime figure = [&](const RankFigures& rank) {
    const auto own = kernels.find(rank.rank);
    if (own == kernels.end()) return Time{};
    const auto [staying, leaving] = own->second;
    return std::clamp(rank.gpu.blocked - rank.gpu.copying - staying, Time{}, leaving);
  };
  // A rank whose kernels came first waits for the others' in MPI instead.
  const auto in_turns = [&](const RankFigures& rank) {
    return kernels.contains(rank.rank) ? kernels.at(rank.rank).second - figure(rank) : Time{};
  };
  const double lost = cause == Cause::serialization ? std::min(run.mean_seconds(in_turns),
                                                               unexplained * share_of_gpu_waits_on_path(run))
                                                    : seconds_under(run, cause, figure, unexplained);
  const Concerned users = concerned(run, figure);
  if (lost <= 0 || users.most <= Time{}) return {};
  const evidence::GpuShared& seen = by_host.at(run.job->ranks[users.worst->rank].host);
  Explanation found{.reason = Reason::gpu_shared,
                    .seconds = lost,
                    .basis = Basis::modelled,
                    .ranks = users.ranks,
                    .evidence = seen,
                    .places = places_of(run, cause, is_gpu_wait)};
  found.offer(advice::ranks_per_gpu(*run.job, seen.ranks_each),
              Saving::up_to(seconds(kernels.at(users.worst->rank).second)));
  return {found};
}

}  // namespace

// Host code that an earlier rule has explained is not counted again.
Explanations gpu_idle(const Run& run, double unexplained) {
  // A timeline has only the rank's own kernels.
  std::map<Rank, Time> all_kernels;
  for (const Gpu& gpu : run.gpus) {
    for (const Rank rank : gpu.ranks) all_kernels[rank] = gpu.busy.value_or(Time{});
  }
  const RankTime shown = [&](const RankFigures& rank) {
    const GpuFigures& gpu = rank.gpu;
    if (gpu.source != GpuSource::timeline) return gpu.source == GpuSource::none ? Time{} : gpu.idle;
    return std::max(gpu.idle - std::max(all_kernels[rank.rank] - gpu.busy, Time{}), Time{});
  };
  // A rank that seldom has to wait is slower than its GPU.
  const RankTime at_most = [](const RankFigures& rank) {
    const GpuFigures& gpu = rank.gpu;
    return gpu.source == GpuSource::none && gpu.blocked > Time{} && !is_notable(gpu.blocked, gpu.idle)
               ? gpu.idle
               : Time{};
  };
  const double least = least_idle_share * seconds(run.wall);
  const RankTime& figure = run.mean_seconds(shown) >= least ? shown : at_most;
  const double idle = run.mean_seconds(figure);
  const double lost = std::min(idle - (computing_of(run) - unexplained), unexplained);
  if (idle < least || lost <= 0) return {};
  const Concerned users = concerned(run, figure);
  return {{.reason = Reason::gpu_idle,
           .seconds = lost,
           .basis = basis_by(users.worst->gpu.source),
           .ranks = users.ranks,
           .evidence = evidence::GpuIdle{users.worst->rank, users.most, users.worst->gpu},
           .places = run.places.sum(run.places.gpu_idle)}};
}

Explanations gpu_copies(const Run& run, double unexplained) {
  return copies_under(run, Cause::compute, unexplained);
}
Explanations uneven_gpu_copies(const Run& run, double unexplained) {
  return copies_under(run, Cause::imbalance, unexplained);
}
Explanations gpu_shared(const Run& run, double unexplained) {
  return sharing_under(run, Cause::compute, unexplained);
}
Explanations uneven_gpu_sharing(const Run& run, double unexplained) {
  return sharing_under(run, Cause::imbalance, unexplained);
}

// Where ranks share a GPU, those that are late in turn are so by the order of its queue.
Explanations turns_on_gpus(const Run& run, double unexplained) {
  std::set<Rank> sharers;
  for (const Gpu& gpu : run.gpus) {
    if (gpu.ranks.size() > 1) sharers.insert(gpu.ranks.begin(), gpu.ranks.end());
  }
  if (sharers.empty() || 2 * share_of_gpu_waits_on_path(run) <= 1) return {};
  Explanations found = sharing_under(run, Cause::serialization, unexplained);
  found.push_back({.seconds = unexplained - seconds_of(found),
                   .ranks = {sharers.begin(), sharers.end()},
                   .evidence = evidence::GpuTurns{}});
  return found;
}

}  // namespace mpiwhy::rules
