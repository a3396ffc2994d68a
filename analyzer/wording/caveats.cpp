#include "analyzer/wording/caveats.hpp"

#include <fmt/ranges.h>

#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/gpus.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy {
namespace {

using Caveats = std::vector<std::string>;

std::string_view size_option(const Job& job) {
  return job.is_long && !job.is_thinned ? "--keep" : "--max-size";
}

std::string on_early_stop(const Run& run) {
  const Stop stop = std::ranges::max(run.job->ranks, {}, &Process::stop).stop;
  const std::string time = phrases::time(*run.clipped_at);
  if (stop == Stop::sandbox) {
    return fmt::format(
        "The trace ends at {}, where the program set a seccomp filter that forbids recording. Nothing is "
        "known of the rest.",
        time);
  }
  return fmt::format(
      "The timeline ends at {}, where a rank's trace {}. The totals per function cover the whole run; all "
      "else covers the part before that.{}",
      time,
      stop == Stop::write_error  ? "could not be written"
      : stop == Stop::disk_space ? "had taken its share of the disk or quota"
                                 : fmt::format("reached {}", size_option(*run.job)),
      stop == Stop::write_error || run.job->is_long ? "" : " To follow all of it, record with --long.");
}

void on_completeness(const Run& run, Caveats& caveats) {
  if (const auto missing = missing_ranks(run); !missing.empty()) {
    caveats.push_back(
        fmt::format("The trace is partial: it has nothing from {}. The figures are those of the other ranks. "
                    "The trace does not show where a missing rank ran, so messages to and from it are not "
                    "counted as network traffic. "
                    "`mpiwhy record` inside the launcher reaches every rank.",
                    words::ranks(missing)));
  }
  for (const auto& [ending, ranks] : early_endings(run)) {
    if (run.running && ending == Ending::killed) continue;
    const std::string_view how = ending == Ending::aborted  ? "called MPI_Abort"
                                 : ending == Ending::killed ? "ended by a signal"
                                                            : "ended without MPI_Finalize";
    caveats.push_back(fmt::format("{} {}.", words::capitalized(words::ranks(ranks)), how));
  }
  if (run.clipped_at) caveats.push_back(on_early_stop(run));
  if (std::ranges::any_of(run.job->ranks, &Process::has_unsampled_threads)) {
    caveats.emplace_back(
        "Some threads were not sampled, as there was no safe way to. Their code is missing from the figures "
        "by function.");
  }
  if (const double paused = run.mean_seconds(&RankFigures::paused); paused > 0) {
    caveats.push_back(
        fmt::format("The program paused the recording for {} a rank. That time, and waiting for a paused "
                    "rank, is untraced: its cause is unknown.",
                    words::seconds(paused)));
  }
}

void on_windows(const Run& run, Caveats& caveats) {
  // The estimate is meant to be good to this share of the wall time.
  constexpr double usual_error = 0.03;
  if (!run.estimate) return;
  caveats.push_back(
      fmt::format("{} causes are an estimate, scaled up from {} of the time, in {}.{}",
                  run.job->is_thinned ? "The trace was thinned to stay within its size, so the" : "The",
                  words::percent(run.estimate->covered), words::counted(run.estimate->windows, "window"),
                  run.part_from ? "" : " The totals of each MPI call are exact."));
  if (calls_any_of(run, {"MPI_Pcontrol"}))
    caveats.emplace_back(
        "A pause by MPI_Pcontrol that lies between two windows is not seen, and is taken to be like the time "
        "around it.");
  // A window cuts a step at either end, and needs as many whole ones again.
  constexpr int fewest_steps = 4;
  if (run.course.step && run.estimate->usual_length < fewest_steps * run.course.step->length)
    caveats.push_back(
        fmt::format("Most windows hold fewer than {} of the program's steps, so the causes and their dates "
                    "are rough. A larger {} gives longer windows.",
                    fewest_steps, size_option(*run.job)));
  if (const double error = run.estimate->error.value_or(0); std::abs(error) > usual_error)
    caveats.push_back(
        fmt::format("The windows show {} {} in MPI than the whole run had, so the causes are off by as much. "
                    "A larger {} gives longer windows.",
                    words::seconds(std::abs(error) * seconds(run.wall)), error > 0 ? "more" : "less",
                    size_option(*run.job)));
}

void on_trace_storage(const Run& run, Caveats& caveats) {
  const Time longest = std::ranges::max(run.job->ranks, {}, &Process::storage_wait).storage_wait;
  if (seconds(std::max(longest, run.lost_to_trace_storage)) <=
      least_finding_share * seconds(run.wall + run.untraced))
    return;
  caveats.push_back(
      fmt::format("The recorder itself waited for the trace folder's storage, for up to {} on a rank. That "
                  "is not the program's doing{}. "
                  "Record to faster storage with -o.",
                  phrases::time(longest),
                  run.lost_to_trace_storage > Time{}
                      ? fmt::format("; it made the run {} longer", phrases::time(run.lost_to_trace_storage))
                      : ""));
}

void on_recorder_cost(const Run& run, Caveats& caveats) {
  const double wall = seconds(run.wall), whole = seconds(run.whole_wall());
  const double lost = seconds(run.lost_to_recorder.value_or(Time{}));
  // The estimate is of the whole run, and sums over threads that were at work side by side.
  const auto threads_in = [&](const RankFigures& rank) {
    return std::max({rank.work.threads, run.job->ranks[rank.rank].busy_threads, 1U});
  };
  const double cost = run.part_from ? 0 : run.mean_seconds([&](const RankFigures& rank) {
    return run.job->ranks[rank.rank].recorder_cost.value_or(Time{}) / threads_in(rank);
  });
  const bool delays = lost > least_finding_share * wall, is_costly = cost > least_finding_share * whole;
  std::vector<std::string> sentences;
  if (is_costly && (!delays || run.clipped_at)) {
    sentences.push_back(
        cost > whole
            ? "Recording may have cost much of the run; its own estimate is too high to tell."
            : fmt::format(
                  "Recording cost about {} a {}, {} of the run.", words::seconds(cost),
                  threads_in(*std::ranges::max_element(run.ranks, {}, threads_in)) > 1 ? "thread" : "rank",
                  words::percent(cost / whole)));
  }
  const std::string_view what = run.part_from ? "this part" : run.clipped_at ? "the timeline" : "the run";
  if (delays)
    sentences.push_back(
        fmt::format("Recording made {} about {} longer, which is {} of it. That is taken out of all "
                    "figures but the wall time and the times of MPI's functions.",
                    what, words::seconds(lost), words::percent(lost / wall)));
  else if (is_costly && run.lost_to_recorder)
    sentences.push_back(fmt::format("It made {} only about {} longer, which is taken out of the causes.",
                                    what, words::seconds(lost)));
  else if (is_costly)
    sentences.emplace_back("This trace does not show where, so that is still in the causes.");
  if (!sentences.empty()) caveats.push_back(fmt::format("{}", fmt::join(sentences, " ")));
}

void on_foreign_trace(const Run& run, Caveats& caveats) {
  std::vector<std::string> lacks;
  if (!run.sampled())
    lacks.emplace_back(
        "scheduler samples (so time spent asleep or waiting for a CPU is unknown, and counts under other "
        "causes)");
  if (const auto& fields = run.job->missing_sample_fields; !fields.empty())
    lacks.push_back(words::list(fields) +
                    " in some scheduler samples (so a reason that needs that is not given)");
  if (!run.causes[Cause::startup]) lacks.emplace_back("MPI_Init (so the start-up is unknown)");
  if (!run.causes[Cause::shutdown] && !run.job->recorded_by_mpiwhy) lacks.emplace_back("MPI_Finalize");
  if (!run.job->hosts_known) lacks.emplace_back("host names (so all communication counts as local)");
  if (!shows_waits(run)) lacks.emplace_back("completion records for its receives (so waiting is unknown)");
  if (!shows_collective_waits(run)) lacks.emplace_back("records of its collectives");
  if (!lacks.empty()) caveats.push_back(fmt::format("The trace has no {}.", fmt::join(lacks, "; no ")));
}

std::string_view phrase_of(Doubt doubt) {
  switch (doubt) {
    case Doubt::paused_partners:
      return "ranks communicated with others whose recording was paused, so the trace cannot tell who waited "
             "for whom";
    case Doubt::stuck_ranks: return "some ranks were stuck in a call while others went on, as in a hang";
    case Doubt::unequal_starts: return "the ranks' traces start at different times";
    case Doubt::uneven_recording:
      return "recording cost some ranks far more than others, and that cost is not known well enough";
    case Doubt::unknown_partners: break;
  }
  return "most of it is in calls that never returned, found nothing, or whose partner the trace does not "
         "show, so it may be waiting";
}

void on_quality(const Run& run, Caveats& caveats) {
  const Quality quality = run.sum(&RankFigures::quality);
  std::vector<std::string> faults;
  const auto note = [&](std::uint64_t count, std::string_view noun, std::string_view rest = "") {
    if (count > 0) faults.push_back(words::counted(count, noun) + std::string(rest));
  };
  note(quality.unmatched_sends + quality.unmatched_receives, "unmatched message");
  // That is how a hang ends, and no fault of the trace.
  if (!run.causes[Cause::hang]) note(run.traffic.unmatched_collectives, "unmatched collective");
  note(quality.early_arrivals, "message", " received before being sent (the hosts' clocks differ)");
  note(quality.stray, "MPI record", " outside any call or communicator");
  note(quality.unbalanced, "region", " not both entered and left");
  note(unknown_records_in(run), "unknown record", " (left out here; a newer mpiwhy may read them)");
  if (!faults.empty()) caveats.push_back(fmt::format("The trace has {}.", words::list(faults)));

  for (const Cause cause : all_causes) {
    const double time = run.causes.or_zero(cause);
    const auto doubt = doubt_about(run, cause);
    if (time < least_finding_share * seconds(run.wall) || !doubt) continue;
    caveats.push_back(fmt::format("The {} under \"{}\" is no finding: {}.", words::seconds(time),
                                  words_of(cause).label, phrase_of(*doubt)));
  }
  const std::vector<std::string> names(run.unmodelled.begin(), run.unmodelled.end());
  if (!names.empty()) {
    caveats.push_back(fmt::format(
        "Timed, but not modelled: {}. Waiting in these calls counts as communication.", words::list(names)));
  }
}

}  // namespace

std::optional<std::string> launcher_mismatch(const Run& run) {
  if (run.job->ranks.size() != 1 || run.job->launched_ranks <= 1) return std::nullopt;
  return fmt::format(
      "The launcher started {} processes, but each ran as a one-rank job of its own, and this is one of "
      "them. Unless "
      "they are meant to be separate tasks, the launcher does not match the program's MPI ({}). Use that "
      "MPI's own mpirun, or the right `srun --mpi=`.",
      run.job->launched_ranks, run.job->mpi_library);
}

std::vector<std::string> caveats_of(const Run& run) {
  Caveats caveats;
  if (const auto mismatch = launcher_mismatch(run)) caveats.push_back(*mismatch);
  on_completeness(run, caveats);
  on_windows(run, caveats);
  on_trace_storage(run, caveats);
  on_recorder_cost(run, caveats);
  on_foreign_trace(run, caveats);
  on_quality(run, caveats);
  if (std::string gpus = wording::on_unseen_gpus(run); !gpus.empty()) caveats.push_back(std::move(gpus));
  for (std::string& doubt : doubtful_settings(*run.job)) {
    caveats.push_back(std::move(doubt));
  }
  return caveats;
}

}  // namespace mpiwhy
