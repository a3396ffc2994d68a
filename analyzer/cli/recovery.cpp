#include "analyzer/cli/traces.hpp"

#include <filesystem>
#include <future>
#include <thread>

#include "formats/base/input_error.hpp"
#include "formats/convert/definitions.hpp"
#include "formats/convert/rank_events.hpp"
#include "formats/folder/merge.hpp"

namespace mpiwhy::cli {
namespace {

using namespace formats;
using convert::RankSummary;

// The ranks whose first journal can be read. Sets the job's size.
std::vector<std::uint32_t> usable_ranks(const std::string& trace, const folder::JournalList& journals,
                                        Recovery& recovery) {
  std::vector<std::uint32_t> usable;
  std::uint64_t job = 0;
  for (const std::uint32_t rank : journals.ranks) {
    const std::string file = folder::journal_file(trace, rank, 0);
    std::optional<journal::WordStream> stream;
    try {
      if (stream.emplace(file).header().rank != rank) throw InputError(file, "it is another rank's journal");
    } catch (const InputError& error) {
      recovery.warnings.emplace_back(error.what());
      continue;
    }
    if (!usable.empty() && (stream->header().job != job || stream->header().ranks != recovery.ranks))
      throw InputError(file, "it is from another job than rank " + std::to_string(usable[0]) + "'s journal");
    job = stream->header().job;
    recovery.ranks = stream->header().ranks;
    usable.push_back(rank);
  }
  if (!usable.empty()) return usable;
  throw InputError(
      trace, "no journal can be used: " +
                 (recovery.warnings.empty() ? "no rank got through MPI_Init" : recovery.warnings.front()));
}

// Converts a few ranks at a time, and merges them in order.
void convert_ranks(const std::string& trace, const std::vector<std::uint32_t>& ranks,
                   convert::Definitions& definitions, Recovery& recovery) {
  const std::size_t workers = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  std::deque<std::future<RankSummary>> running;
  for (auto next = ranks.begin(); next != ranks.end() || !running.empty(); running.pop_front()) {
    for (; next != ranks.end() && running.size() < workers; ++next)
      running.push_back(
          std::async(std::launch::async, convert::convert_rank, trace, *next, folder::stage_folder(trace)));
    RankSummary summary = running.front().get();
    recovery.warnings.insert(recovery.warnings.end(), summary.damage.begin(), summary.damage.end());
    definitions.add(std::move(summary));
  }
}

Recovery rebuild(const std::string& trace, const folder::Merge& merge) {
  Recovery recovery{.built = true};
  const folder::JournalList journals = folder::list_journals(trace);
  const std::vector<std::uint32_t> ranks = usable_ranks(trace, journals, recovery);
  convert::Definitions definitions(recovery.ranks);
  merge.start_afresh();
  try {
    convert_ranks(trace, ranks, definitions, recovery);
    convert::write_definitions(definitions, folder::stage_folder(trace));
    if (!definitions.missing_ranks.empty()) {
      recovery.warnings.push_back(folder::describe_ranks(definitions.missing_ranks) +
                                  " left no journal; if other hosts have a folder of this name, copy it into "
                                  "this one and recover again");
    }
    recovery.journals_kept = !recovery.warnings.empty();
    merge.publish(journals, !recovery.journals_kept);
  } catch (const std::exception&) {
    folder::abandon_merge(trace);
    throw;
  }
  return recovery;
}

}  // namespace

Recovery recover(const std::string& trace) try {
  namespace fs = std::filesystem;
  if (!fs::is_directory(trace))
    throw InputError(trace, fs::exists(trace) ? "not a folder" : "no such folder");
  if (folder::holds_journals(trace)) {
    folder::require_ended(trace);
    const folder::Merge merge(trace);
    if (folder::holds_journals(trace)) return rebuild(trace, merge);
  }
  if (!fs::exists(folder::anchor_in(trace)))
    throw InputError(
        trace, "it holds neither journals nor an archive; no rank got through MPI_Init with this folder");
  folder::remove_spent_journals(trace);
  return {.journals_kept = fs::exists(folder::work_folder(trace))};
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(error.path1(), error.code().message());
}

}  // namespace mpiwhy::cli
