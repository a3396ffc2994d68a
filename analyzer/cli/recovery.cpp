#include "analyzer/cli/recovery.hpp"

#include <fmt/format.h>
#include <tbb/parallel_pipeline.h>
#include <unistd.h>

#include <filesystem>

#include "formats/convert/definitions/definitions.hpp"
#include "formats/convert/events/rank_events.hpp"
#include "formats/folder/liveness.hpp"
#include "formats/folder/merge.hpp"
#include "formats/folder/ownership.hpp"
#include "formats/otf2/anchor.hpp"

namespace mpiwhy::cli {
namespace {

namespace fs = std::filesystem;
using namespace formats;
using convert::RankSummary;

struct Journals {
  std::uint64_t job = 0;
  std::vector<std::uint32_t> ranks;  // whose first journal can be read
};

// Sets the job's size.
Journals usable_journals(const std::string& trace, Recovery& recovery) {
  Journals usable;
  for (const std::uint32_t rank : folder::recorded_ranks(trace)) {
    const std::string file = folder::journal_file(trace, rank, 0);
    std::optional<journal::WordStream> stream;
    try {
      if (stream.emplace(file).header().rank != rank) throw InputError(file, "it is another rank's journal");
    } catch (const InputError& error) {
      recovery.warnings.emplace_back(error.what());
      continue;
    }
    if (!usable.ranks.empty() &&
        (stream->header().job != usable.job || stream->header().ranks != recovery.ranks))
      throw convert::mixed_jobs(file, folder::describe_ranks({usable.ranks[0]}) + "'s journal");
    usable.job = stream->header().job;
    recovery.ranks = stream->header().ranks;
    usable.ranks.push_back(rank);
  }
  if (!usable.ranks.empty()) return usable;
  throw InputError(
      trace, "no journal can be used: " +
                 (recovery.warnings.empty() ? "no rank got through MPI_Init" : recovery.warnings.front()));
}

// Release 0.1.0's archives do not name their job, but it left an outcome with the journals that it had
// merged.
void require_no_other_archive(const std::string& trace, std::uint64_t job) {
  const std::string anchor = folder::anchor_in(trace);
  if (!fs::exists(anchor)) return;
  const auto archived = otf2::job_of(anchor);
  if (archived ? *archived != std::to_string(job) : !fs::exists(folder::outcome_file(trace)))
    throw convert::mixed_jobs(anchor, "the journals in " + folder::work_folder(trace));
}

// Converts a few ranks at a time, and merges them in order. False if one is thinned after all.
bool build(const std::string& trace, const std::vector<std::uint32_t>& ranks, const folder::Stage& stage,
           bool is_any_thinned, Recovery& recovery) {
  constexpr std::size_t ranks_at_once = 16;
  convert::Definitions definitions(recovery.ranks);
  std::vector<std::string> damage;
  bool was_one_thinned = false;
  auto next = ranks.begin();
  const auto take = [&](tbb::flow_control& flow) {
    if (next != ranks.end()) return *next++;
    flow.stop();
    return 0U;
  };
  const auto convert = [&](std::uint32_t rank) {
    return convert::convert_rank(trace, rank, stage.folder(), is_any_thinned);
  };
  const auto merge = [&](RankSummary summary) {
    damage.insert(damage.end(), summary.damage.begin(), summary.damage.end());
    was_one_thinned = was_one_thinned || summary.is_thinned;
    definitions.add(std::move(summary));
  };
  stage.make();
  tbb::parallel_pipeline(
      ranks_at_once, tbb::make_filter<void, std::uint32_t>(tbb::filter_mode::serial_in_order, take) &
                         tbb::make_filter<std::uint32_t, RankSummary>(tbb::filter_mode::parallel, convert) &
                         tbb::make_filter<RankSummary, void>(tbb::filter_mode::serial_in_order, merge));
  if (was_one_thinned && !is_any_thinned) return false;
  recovery.warnings.insert(recovery.warnings.end(), damage.begin(), damage.end());
  convert::write_definitions(definitions, stage.folder());
  if (definitions.missing_ranks.empty()) return true;
  recovery.warnings.push_back(
      folder::describe_ranks(definitions.missing_ranks) +
      " left no journal; if other hosts have a folder of this name, copy it into this one and recover again");
  return true;
}

// A running job may be thinned at any moment, and a copy of a folder may lack the news.
void build(const std::string& trace, const Journals& journals, const folder::Stage& stage,
           Recovery& recovery) {
  if (build(trace, journals.ranks, stage, folder::was_told(trace, journals.job, folder::news::thinned),
            recovery))
    return;
  fs::remove_all(stage.folder());
  build(trace, journals.ranks, stage, true, recovery);
}

void note(const folder::Doubt& doubt, Recovery& recovery) {
  if (doubt.ranks.empty()) return;
  recovery.doubt = fmt::format("this host cannot see whether {} ended", folder::describe_ranks(doubt.ranks));
  if (doubt.heard_lately)
    recovery.warnings.push_back(
        recovery.doubt +
        ". The archive takes the job for killed; if it is still running, ask again when it is over");
}

Recovery rebuild(const std::string& trace, const folder::Doubt& doubt, folder::MergeLock& lock) {
  Recovery recovery{.built = true};
  const std::string fingerprint = folder::fingerprint_of_journals(trace);
  const Journals journals = usable_journals(trace, recovery);
  require_no_other_archive(trace, journals.job);
  const auto stage = folder::Stage::of_recovery(trace);
  try {
    build(trace, journals, stage, recovery);
    note(doubt, recovery);
    recovery.journals_kept = !recovery.warnings.empty() || doubt.ended != journals.ranks ||
                             folder::fingerprint_of_journals(trace) != fingerprint;
    recovery.journals_kept ? stage.publish_and_keep_journals(fingerprint)
                           : stage.publish_and_remove_journals(lock);
  } catch (const std::exception&) {
    stage.abandon();
    throw;
  }
  return recovery;
}

void require_folder(const std::string& trace) {
  if (!fs::is_directory(trace))
    throw InputError(trace, fs::exists(trace) ? "not a folder" : "no such folder");
}

}  // namespace

bool can_recover_in_place(const std::string& trace) {
  return access(trace.c_str(), W_OK) == 0 && access(folder::work_folder(trace).c_str(), W_OK) == 0;
}

Recovery recover(const std::string& trace) try {
  require_folder(trace);
  if (folder::holds_journals(trace)) {
    if (!can_recover_in_place(trace))
      throw InputError(
          trace,
          "this folder cannot be written to; build the archive elsewhere with: mpiwhy recover DIR -o OTHER");
    try {
      const folder::Doubt doubt = folder::require_no_life(trace);
      folder::MergeLock lock(trace);
      if (folder::holds_journals(trace)) return rebuild(trace, doubt, lock);
    } catch (const std::exception&) {
      // The job itself, or another host, may have finished the archive meanwhile.
      if (fs::exists(folder::work_folder(trace)) || !fs::exists(folder::anchor_in(trace))) throw;
    }
  }
  if (!fs::exists(folder::anchor_in(trace)))
    throw InputError(
        trace, "it holds neither journals nor an archive; no rank got through MPI_Init with this folder");
  folder::remove_spent_journals(trace);
  return {.journals_kept = fs::exists(folder::work_folder(trace))};
} catch (const fs::filesystem_error& error) {
  throw InputError(error.path1(), error.code().message());
}

Recovery recover_into(const std::string& destination, const std::string& trace, bool may_be_running) try {
  require_folder(trace);
  if (!fs::exists(folder::work_folder(trace))) throw InputError(trace, "it holds no journals");
  if (fs::exists(destination) && !(fs::is_directory(destination) && fs::is_empty(destination)))
    throw InputError(destination, "it is there already; name a new or empty folder");
  Recovery recovery{.built = true, .journals_kept = true};
  const folder::Doubt doubt = may_be_running ? folder::Doubt() : folder::require_no_life(trace);
  const Journals journals = usable_journals(trace, recovery);
  require_no_other_archive(trace, journals.job);
  fs::create_directories(destination);
  const auto stage = folder::Stage::of_copy(destination);
  try {
    build(trace, journals, stage, recovery);
  } catch (const std::exception&) {
    fs::remove_all(stage.folder());
    throw;
  }
  stage.publish_copy();
  note(doubt, recovery);
  return recovery;
} catch (const fs::filesystem_error& error) {
  throw InputError(error.path1(), error.code().message());
}

}  // namespace mpiwhy::cli
