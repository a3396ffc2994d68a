#include "formats/convert/recover.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "formats/base/input_error.hpp"
#include "formats/convert/archive_writer.hpp"
#include "formats/convert/rank_events.hpp"
#include "formats/convert/work_folder.hpp"
#include "formats/journal/names.hpp"

namespace mpiwhy::formats::convert {
namespace {

bool is_being_written(const std::string& journal) {
  const int descriptor = open(journal.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  const bool locked = fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(descriptor);
  return locked;
}

// Ranks can outlive a killed launcher by a few seconds.
void require_ended(const std::string& trace, const std::vector<std::uint32_t>& ranks) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  for (const std::uint32_t rank : ranks) {
    while (is_being_written(journal::journal_file(trace, rank, 0))) {
      if (std::chrono::steady_clock::now() > deadline)
        throw InputError(trace,
                         "rank " + std::to_string(rank) + " is still running; wait for the job, or end it");
      std::this_thread::sleep_for(20ms);
    }
  }
}

// The ranks whose first journal can be read. Sets the job's size.
std::vector<std::uint32_t> usable_ranks(const std::string& trace, const JournalList& journals,
                                        Recovery& recovery) {
  std::vector<std::uint32_t> usable;
  std::uint64_t job = 0;
  for (const std::uint32_t rank : journals.ranks) {
    const std::string file = journal::journal_file(trace, rank, 0);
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
                   Definitions& definitions, Recovery& recovery) {
  const std::size_t workers = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  std::deque<std::future<RankSummary>> running;
  for (auto next = ranks.begin(); next != ranks.end() || !running.empty(); running.pop_front()) {
    for (; next != ranks.end() && running.size() < workers; ++next)
      running.push_back(std::async(std::launch::async, convert_rank, trace, *next, stage_folder(trace)));
    RankSummary summary = running.front().get();
    recovery.warnings.insert(recovery.warnings.end(), summary.damage.begin(), summary.damage.end());
    definitions.add(std::move(summary));
  }
}

Recovery rebuild(const std::string& trace, const JournalList& journals) {
  Recovery recovery{.built = true};
  const std::vector<std::uint32_t> ranks = usable_ranks(trace, journals, recovery);
  const QuietOtf2 quiet;
  allow_many_open_files();
  Definitions definitions(recovery.ranks);
  std::filesystem::remove_all(stage_folder(trace));
  make_stage(trace);
  try {
    convert_ranks(trace, ranks, definitions, recovery);
    publish(definitions, trace);
  } catch (const std::exception&) {
    keep_journals(trace, "");
    throw;
  }
  if (!definitions.missing_ranks.empty()) {
    recovery.warnings.push_back(
        describe_ranks(definitions.missing_ranks) +
        " left no journal; if other hosts have a folder of this name, copy it into this one "
        "and recover again");
  }
  recovery.journals_kept = !recovery.warnings.empty();
  if (recovery.journals_kept)
    keep_journals(trace, journals.fingerprint);
  else
    remove_journals(trace);
  return recovery;
}

}  // namespace

bool holds_journals(const std::filesystem::path& folder) {
  std::error_code absent;
  return std::filesystem::is_directory(journal::work_folder(folder), absent) &&
         !archive_is_current(folder, list_journals(folder));
}

Recovery recover(const std::filesystem::path& folder) try {
  namespace fs = std::filesystem;
  const std::string trace = folder;
  if (!fs::is_directory(folder))
    throw InputError(trace, fs::exists(folder) ? "not a folder" : "no such folder");
  if (holds_journals(folder)) {
    require_ended(trace, list_journals(trace).ranks);
    const FolderLock lock(trace);
    if (holds_journals(folder)) return rebuild(trace, list_journals(trace));
  }
  if (!fs::exists(trace + '/' + archive::anchor_name + ".otf2"))
    throw InputError(
        trace, "it holds neither journals nor an archive; no rank got through MPI_Init with this folder");
  std::error_code ignored;
  fs::remove_all(journal::spent_folder(trace), ignored);
  return {.journals_kept = fs::exists(journal::work_folder(trace))};
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(error.path1(), error.code().message());
}

}  // namespace mpiwhy::formats::convert
