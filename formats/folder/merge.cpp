#include "formats/folder/merge.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>
#include <utility>

namespace mpiwhy::formats::folder {
namespace {

namespace fs = std::filesystem;

std::string failure_file(const std::string& trace, std::uint32_t rank) {
  return work_folder(trace) + '/' + std::to_string(rank) + ".failed";
}

void keep_journals(const std::string& trace, const std::string& fingerprint_of_archive) {
  std::error_code ignored;
  fs::remove_all(stage_folder(trace), ignored);
  std::ofstream(outcome_file(trace)) << fingerprint_of_archive;
}

}  // namespace

// The searches of all ranks together look at each rank's file once.
bool leads_the_merge(const std::string& trace, std::uint32_t rank) {
  while (rank-- > 0) {
    std::error_code unreadable;
    if (fs::exists(journal_file(trace, rank, 0), unreadable)) return false;
  }
  return true;
}

void make_stage(const std::string& trace) {
  fs::create_directory(stage_folder(trace));
  fs::create_directory(archive_in(stage_folder(trace)));
}

void report_failure(const std::string& trace, std::uint32_t rank, const std::string& cause) {
  std::ofstream(failure_file(trace, rank)) << cause;
}

// Waits for as long as the rank's event file keeps growing, and a minute more.
void await_summary(const std::string& trace, std::uint32_t rank) {
  using namespace std::chrono_literals;
  const std::string name = "rank " + std::to_string(rank);
  std::uintmax_t size = 0;
  for (std::chrono::microseconds idle = 0s, pause = 200us; !fs::exists(summary_file(trace, rank));) {
    if (std::ifstream failure{failure_file(trace, rank)}) {
      std::string cause;
      std::getline(failure, cause);
      throw std::runtime_error(cause.empty() ? name + " could not write its part; the disk may be full"
                                             : cause);
    }
    std::error_code absent;
    const std::uintmax_t new_size = fs::file_size(event_file(stage_folder(trace), rank), absent);
    idle = std::exchange(size, new_size) == new_size ? idle + pause : 0s;
    if (idle > 60s) throw std::runtime_error(name + " did not convert its journal");
    std::this_thread::sleep_for(pause);
    pause = std::min<std::chrono::microseconds>(pause + pause / 8, 200ms);
  }
}

Merge::Merge(std::string trace)
    : trace_(std::move(trace)),
      lock_(open((work_folder(trace_) + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  while (flock(lock_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

Merge::~Merge() { close(lock_); }

void Merge::start_afresh() const {
  fs::remove_all(stage_folder(trace_));
  make_stage(trace_);
}

void Merge::publish(const JournalList& merged, bool whole) const {
  const std::string stage = stage_folder(trace_);
  // An archive that is here already was made from fewer of these same journals.
  fs::remove(outcome_file(trace_));
  fs::remove(anchor_in(trace_));
  fs::remove_all(archive_in(trace_));
  fs::rename(archive_in(stage), archive_in(trace_));
  for (const char* ending : {".def", ".otf2"})
    fs::rename(archive_in(stage + "/head") + ending, archive_in(trace_) + ending);
  if (!whole) return keep_journals(trace_, merged.fingerprint);
  std::error_code ignored;  // what cannot be removed is only litter
  remove_spent_journals(trace_);
  fs::rename(work_folder(trace_), spent_folder(trace_), ignored);
  remove_spent_journals(trace_);
}

void abandon_merge(const std::string& trace) { keep_journals(trace, ""); }

void remove_spent_journals(const std::string& trace) {
  std::error_code ignored;
  fs::remove_all(spent_folder(trace), ignored);
}

}  // namespace mpiwhy::formats::folder
