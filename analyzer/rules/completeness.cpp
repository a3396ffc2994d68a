#include "analyzer/rules/completeness.hpp"

#include "analyzer/model/concerned.hpp"

namespace mpiwhy {
namespace {

// Operations are matched by their order, so those after a missing one get the wrong partners.
bool communicated_across_pauses(const Run& run) {
  if (!run.causes[Cause::untraced] || run.estimate) return false;
  const Quality quality = run.sum(&RankFigures::quality);
  return quality.unmatched_sends + quality.unmatched_receives + run.traffic.unmatched_collectives > 0;
}

}  // namespace

std::vector<Rank> missing_ranks(const Run& run) {
  std::vector<Rank> missing;
  auto present = run.ranks.begin();
  for (Rank rank = 0; rank < run.job->ranks.size(); ++rank) {
    if (present != run.ranks.end() && present->rank == rank) {
      ++present;
    } else {
      missing.push_back(rank);
    }
  }
  return missing;
}

// A tool that records no MPI_Finalize at all says nothing by its absence.
std::map<Ending, std::vector<Rank>> early_endings(const Run& run) {
  const bool finalize_recorded = std::ranges::any_of(run.ranks, &RankFigures::finalized);
  std::map<Ending, std::vector<Rank>> endings;
  for (const RankFigures& rank : run.ranks) {
    const Ending ending = run.job->ranks[rank.rank].ending;
    if (ending == Ending::unknown && (rank.finalized || !finalize_recorded)) continue;
    if (ending != Ending::finalized) endings[ending].push_back(rank.rank);
  }
  return endings;
}

bool calls_any_of(const Run& run, std::initializer_list<std::string_view> functions) {
  return std::ranges::any_of(run.sites, [&](const SiteFigures& site) {
    return std::ranges::count(functions, run.function_of(site.site)) > 0;
  });
}

std::uint64_t unknown_records_in(const Run& run) {
  return run.sum(&RankFigures::quality).unknown + run.job->unknown_records;
}

bool is_complete(const Run& run) {
  return run.ranks.size() == run.job->ranks.size() && !run.clipped_at && run.unfinished.empty() &&
         early_endings(run).empty();
}

bool ended_early(const Run& run) {
  const auto endings = early_endings(run);
  return !run.unfinished.empty() || endings.contains(Ending::killed) || endings.contains(Ending::aborted);
}

bool shows_waits(const Run& run) {
  if (run.job->recorded_by_mpiwhy) return true;
  const std::uint64_t messages = totals_of(run.traffic.local).count + totals_of(run.traffic.network).count;
  if (messages > 0) return run.sum(&RankFigures::quality).unmatched_sends < messages;
  return !calls_any_of(run, {"MPI_Recv", "MPI_Irecv", "MPI_Sendrecv"});
}

bool shows_collective_waits(const Run& run) {
  return run.job->recorded_by_mpiwhy || run.traffic.collectives > 0 || run.ranks.size() == 1 ||
         !calls_any_of(run, {"MPI_Barrier", "MPI_Bcast", "MPI_Reduce", "MPI_Allreduce", "MPI_Allgather",
                             "MPI_Alltoall"});
}

std::vector<std::pair<std::string_view, std::uint64_t>> oddities_of(const Run& run) {
  const Quality quality = run.sum(&RankFigures::quality);
  return {{"missing_ranks", run.job->ranks.size() - run.ranks.size()},
          {"unmatched_sends", quality.unmatched_sends},
          {"unmatched_receives", quality.unmatched_receives},
          {"unmatched_collectives", run.traffic.unmatched_collectives},
          {"incomplete_requests", quality.incomplete_requests},
          {"received_before_sent", quality.early_arrivals},
          {"out_of_order_events", quality.backwards},
          {"unbalanced_regions", quality.unbalanced},
          {"stray_records", quality.stray},
          {"duplicate_definitions", run.job->duplicate_definitions},
          {"unknown_records", unknown_records_in(run)}};
}

std::optional<double> recorder_seconds(const Run& run) {
  if (!run.job->ranks[run.ranks.front().rank].recorder_cost) return std::nullopt;
  return run.mean_seconds(
      [&](const RankFigures& rank) { return run.job->ranks[rank.rank].recorder_cost.value_or(Time{}); });
}

// One rank's polls may be a wait for another. If all poll for most of their time, none is waited for.
bool polls_beside_work(const Run& run) {
  Time polling{};
  for (const SiteFigures& site : run.sites) {
    const std::string& function = run.function_of(site.site);
    if (function.starts_with("MPI_Test") || (function.starts_with("MPI_I") && function.ends_with("probe")))
      polling += site.transfers.total();
  }
  const auto in_vain = [](const RankFigures& rank) { return rank.unexplained.total(); };
  return 2 * polling > run.sum(in_vain) && is_complete(run) &&
         concerned(run, in_vain).ranks.size() == run.ranks.size() &&
         concerned(run, &RankFigures::useful).ranks.size() == run.ranks.size() &&
         run.sum(in_vain) > run.sum(&RankFigures::waited) && run.job->recorded_by_mpiwhy;
}

std::optional<Doubt> doubt_about(const Run& run, Cause cause) {
  const bool rests_on_matching =
      cause == Cause::network || cause == Cause::local_communication || cause == Cause::serialization;
  if (rests_on_matching && communicated_across_pauses(run)) return Doubt::paused_partners;
  if (cause == Cause::imbalance || cause == Cause::serialization) {
    const Time half = from_seconds(run.causes.or_zero(cause) / 2);
    for (const Unfinished& call : run.unfinished) {
      if (!run.causes[Cause::hang] && run.start + run.wall - call.since > half) return Doubt::stuck_ranks;
    }
    const Time last_start = run.most(&RankFigures::start);
    if (!run.causes[Cause::startup] && last_start - run.start > half) return Doubt::unequal_starts;
    // The recorder's cost is an estimate. An error of half of it, on some ranks only, would do as much.
    const auto [least, most] = std::ranges::minmax(run.ranks, {}, &RankFigures::recorder);
    if (run.lost_to_recorder && most.recorder - least.recorder > 4 * half) return Doubt::uneven_recording;
    // A core can do quick calls and their counting beside the program's work, so they may have cost nothing.
    const auto estimated = [](const RankFigures& rank) { return rank.recorder + rank.counted; };
    const RankFigures& busiest = *std::ranges::max_element(run.ranks, {}, &RankFigures::useful);
    if (cause == Cause::imbalance && run.lost_to_recorder && run.sum(&RankFigures::counted) > Time{} &&
        run.mean_seconds(estimated) - seconds(estimated(busiest)) > seconds(half))
      return Doubt::uneven_recording;
  }
  Time Transfers::*kind = nullptr;
  if (cause == Cause::network) kind = &Transfers::network;
  if (cause == Cause::local_communication) kind = &Transfers::local;
  if (cause == Cause::mpi_io) kind = &Transfers::file;
  if (kind != nullptr &&
      run.sum(&RankFigures::unexplained).*kind > run.sum(&RankFigures::transfers).*kind / 2 &&
      !polls_beside_work(run))
    return Doubt::unknown_partners;
  return std::nullopt;
}

}  // namespace mpiwhy
