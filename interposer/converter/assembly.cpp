#include "interposer/converter/assembly.hpp"

#include <cmath>
#include <map>
#include <thread>

#include "formats/convert/definitions/definitions.hpp"
#include "formats/folder/merge.hpp"

namespace mpiwhy::interposer {

using namespace formats;
using folder::describe_ranks;

namespace {

// What the ranks' summaries say of the recording itself.
struct Remarks {
  std::map<journal::Stop, std::vector<std::uint32_t>> stopped;
  std::string damage;
  std::uint64_t unsampled = 0;
  bool is_any_plain = false, is_any_thinned = false;

  void add(const convert::RankSummary& summary) {
    stopped[summary.stop].push_back(summary.rank);
    if (!summary.damage.empty()) damage = summary.damage.front();
    unsampled |= summary.unsampled;
    is_any_plain = is_any_plain || !summary.is_long;
    is_any_thinned = is_any_thinned || summary.is_thinned;
  }

  // Empty if no rank's timeline stopped for that reason.
  std::string on_stop(journal::Stop reason, const std::string& cause, const std::string& advice = "") const {
    if (!stopped.contains(reason)) return {};
    return cause + ": the timeline of " + describe_ranks(stopped.at(reason)) + " stops early, and " +
           (reason == journal::Stop::sandbox ? "nothing is known of the rest"
                                             : "only the totals per function cover the whole run") +
           advice;
  }

  std::string on_samples() const {
    using enum journal::Unsampled;
    if (has(unsampled, for_room)) return "the code was not sampled, to leave the disk space to the job";
    if (has(unsampled, for_sandbox)) return "the code was not sampled, as a seccomp filter forbids it";
    if (unsampled == 0) return {};
    return std::string(has(unsampled, for_signals) ? "the code was" : "some threads were") +
           " not sampled: perf events are not allowed or `ulimit -l` is low, and a timer's signal could harm "
           "the "
           "program";
  }

  std::string notice(const convert::Definitions& definitions) const {
    const long clock_error_s = std::lround(definitions.clocks.largest_correction_ns() / 1e9);
    const std::string early_stop =
        is_any_plain
            ? on_stop(journal::Stop::max_size, "--max-size was reached")
            : on_stop(journal::Stop::max_size,
                      is_any_thinned ? "--max-size was reached" : "--keep was reached",
                      "; raise it, as it has no room for the program's threads, communicators or call paths");
    std::string text;
    for (const std::string& part :
         {on_stop(journal::Stop::sandbox, "the program set a seccomp filter that forbids recording"),
          on_stop(journal::Stop::disk_space, "the rest of the disk space or quota was left to the job"),
          early_stop,
          std::string(is_any_thinned ? "to stay within --max-size and its share of the disk, the trace has "
                                       "the later part of the run in windows"
                                     : ""),
          on_samples(),
          clock_error_s == 0
              ? ""
              : "the hosts' clocks differ by " + std::to_string(clock_error_s) + " s, and were aligned"}) {
      if (!part.empty()) text += (text.empty() ? "" : "; ") + part;
    }
    return text;
  }
};

}  // namespace

Assembly assemble_archive(const std::string& trace, std::uint64_t job) {
  folder::MergeLock lock(trace);
  auto stage = folder::Stage::of_job(trace, job);
  std::vector<std::uint32_t> recorded = folder::recorded_ranks(trace);
  const std::uint32_t ranks =
      journal::WordStream(folder::journal_file(trace, recorded.at(0), 0)).header().ranks;
  if (recorded.size() < ranks) {
    // MPI_Finalize need not wait for a rank that is still starting.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    recorded = folder::recorded_ranks(trace);
  }
  convert::Definitions definitions(ranks);
  Remarks remarks;
  for (const std::uint32_t rank : recorded) {
    stage.await_summary(rank);
    convert::RankSummary summary = convert::load_summary(stage.summary_file(rank));
    remarks.add(summary);
    definitions.add(std::move(summary));
  }
  if (remarks.is_any_thinned && remarks.is_any_plain)
    throw std::runtime_error("one rank's trace was thinned after another's had been converted");
  convert::write_definitions(definitions, stage.folder());
  const bool partial = !definitions.missing_ranks.empty();
  if (partial || !remarks.damage.empty())
    stage.publish_and_keep_journals(
        recorded == folder::recorded_ranks(trace) ? folder::fingerprint_of_journals(trace) : "");
  else
    stage.publish_and_remove_journals(lock);

  if (partial) {
    return {trace + " is a partial trace: " + describe_ranks(definitions.missing_ranks) + " of " +
            std::to_string(ranks) +
            " left no journal there. Either the library was not preloaded in every rank, or the hosts do not "
            "share that folder; then copy their folders into one and run: mpiwhy recover " +
            trace};
  }
  if (!remarks.damage.empty()) return {remarks.damage};
  return {
      remarks.on_stop(journal::Stop::write_error, "could not keep writing to " + trace +
                                                      " (full disk, quota, file limit or stalled storage)"),
      remarks.notice(definitions), ranks};
}

}  // namespace mpiwhy::interposer
