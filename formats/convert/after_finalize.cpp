#include "formats/convert/after_finalize.hpp"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>

#include "formats/base/input_error.hpp"
#include "formats/convert/archive_writer.hpp"
#include "formats/convert/rank_events.hpp"
#include "formats/convert/work_folder.hpp"
#include "formats/journal/names.hpp"

namespace mpiwhy::formats::convert {
namespace {

using namespace std::chrono_literals;

std::string summary_file(const std::string& trace, std::uint32_t rank) {
  return stage_folder(trace) + '/' + std::to_string(rank) + ".summary";
}

std::string failure_file(const std::string& trace, std::uint32_t rank) {
  return journal::work_folder(trace) + '/' + std::to_string(rank) + ".failed";
}

// Waits for as long as the rank's event file keeps growing, and a minute more.
RankSummary await_summary(const std::string& trace, std::uint32_t rank) {
  const std::string name = "rank " + std::to_string(rank);
  const std::string events = event_file_path(stage_folder(trace), rank);
  std::uintmax_t size = 0;
  for (std::chrono::microseconds idle = 0s, pause = 200us;
       !std::filesystem::exists(summary_file(trace, rank));) {
    if (std::ifstream failure{failure_file(trace, rank)}) {
      std::string cause;
      std::getline(failure, cause);
      throw std::runtime_error(cause.empty() ? name + " could not write its part; the disk may be full"
                                             : cause);
    }
    std::error_code absent;
    const std::uintmax_t new_size = std::filesystem::file_size(events, absent);
    idle = std::exchange(size, new_size) == new_size ? idle + pause : 0s;
    if (idle > 60s) throw std::runtime_error(name + " did not convert its journal");
    std::this_thread::sleep_for(pause);
    pause = std::min<std::chrono::microseconds>(pause + pause / 8, 200ms);
  }
  return load_summary(summary_file(trace, rank));
}

Assembly assemble(const std::string& trace) {
  JournalList journals = list_journals(trace);
  const std::uint32_t ranks =
      journal::WordStream(journal::journal_file(trace, journals.ranks.at(0), 0)).header().ranks;
  if (journals.ranks.size() < ranks) {
    std::this_thread::sleep_for(200ms);  // MPI_Finalize need not wait for a rank that is still starting
    journals = list_journals(trace);
  }
  Definitions definitions(ranks);
  std::vector<std::uint32_t> out_of_space;
  std::vector<std::uint32_t> over_the_limit;
  std::string damage;
  for (const std::uint32_t rank : journals.ranks) {
    RankSummary summary = await_summary(trace, rank);
    if (summary.stop == journal::Stop::write_error) out_of_space.push_back(rank);
    if (summary.stop == journal::Stop::max_size) over_the_limit.push_back(rank);
    if (!summary.damage.empty()) damage = summary.damage.front();
    definitions.add(std::move(summary));
  }
  publish(definitions, trace);

  if (!definitions.missing_ranks.empty()) {
    keep_journals(trace, list_journals(trace).fingerprint);
    return {trace + " is a partial trace: " + describe_ranks(definitions.missing_ranks) + " of " +
            std::to_string(ranks) +
            " left no journal there. Either the library was not preloaded in every rank, or the hosts do not "
            "share "
            "that folder; then copy their folders into one and run: mpiwhy recover " +
            trace};
  }
  if (!damage.empty()) {
    keep_journals(trace, journals.fingerprint);
    return {damage};
  }
  remove_journals(trace);
  const std::string consequence = " stops early, and only the totals per function cover the whole run";
  if (!out_of_space.empty())
    return {"could not keep writing to " + trace + " (full disk, quota or file limit): the timeline of " +
            describe_ranks(out_of_space) + consequence};
  const long clock_error_s = std::lround(definitions.clocks.largest_correction_ns() / 1e9);
  if (over_the_limit.empty() && clock_error_s > 0)
    return {.notice =
                "the hosts' clocks differ by " + std::to_string(clock_error_s) + " s, and were aligned"};
  if (over_the_limit.empty()) return {};
  return {.notice =
              "--max-size was reached: the timeline of " + describe_ranks(over_the_limit) + consequence};
}

}  // namespace

// The searches of all ranks together look at each rank's file once.
bool leads_the_conversion(const std::string& trace, std::uint32_t rank) {
  while (rank-- > 0) {
    std::error_code unreadable;
    if (std::filesystem::exists(journal::journal_file(trace, rank, 0), unreadable)) return false;
  }
  return true;
}

void convert_own_journals(const std::string& trace, std::uint32_t rank) {
  allow_many_open_files();
  make_stage(trace);
  RankSummary summary = convert_rank(trace, rank, stage_folder(trace));
  save_summary(summary, summary_file(trace, rank));
}

void give_up_own_journals(const std::string& trace, std::uint32_t rank, const std::string& cause) {
  std::ofstream(failure_file(trace, rank)) << cause;
}

Assembly assemble_archive(const std::string& trace) {
  const QuietOtf2 quiet;
  const FolderLock lock(trace);
  return assemble(trace);
}

}  // namespace mpiwhy::formats::convert
