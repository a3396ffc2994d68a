#include "formats/folder/merge.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <thread>
#include <utility>

#include "formats/folder/listing.hpp"

namespace mpiwhy::formats::folder {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::string summary_name(std::uint32_t rank) { return std::to_string(rank) + ".summary"; }
std::string failure_name(std::uint32_t rank) { return std::to_string(rank) + ".failed"; }
std::string unique_stage_name() { return "stage-" + std::to_string(std::random_device()()); }

// Mergers take turns at the few renames that publish, by mkdir, which is atomic on every file system. A turn
// that lasts for seconds belongs to one that was killed.
class Turn {
 public:
  explicit Turn(const std::string& trace) : folder_(work_folder(trace) + "/publishing") {
    for (auto waited = 0ms; mkdir(folder_.c_str(), 0777) != 0 && errno == EEXIST && waited < 5s;
         waited += 50ms)
      std::this_thread::sleep_for(50ms);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { rmdir(folder_.c_str()); }

 private:
  std::string folder_;
};

}  // namespace

// The searches of all ranks together look at each rank's file once.
bool leads_the_merge(const std::string& trace, std::uint32_t rank) {
  while (rank-- > 0) {
    std::error_code unreadable;
    if (fs::exists(journal_file(trace, rank, 0), unreadable)) return false;
  }
  return true;
}

MergeLock::MergeLock(const std::string& trace)
    : descriptor_(open((work_folder(trace) + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

void MergeLock::release() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

Stage Stage::of_job(const std::string& trace, std::uint64_t job) {
  return {trace, mark_folder(trace, job) + "/stage"};
}
Stage Stage::of_recovery(const std::string& trace) {
  return {trace, work_folder(trace) + '/' + unique_stage_name()};
}
Stage Stage::of_copy(const std::string& destination) {
  return {destination, destination + '/' + unique_stage_name()};
}

std::string Stage::summary_file(std::uint32_t rank) const { return folder_ + '/' + summary_name(rank); }

void Stage::make() const {
  fs::create_directory(folder_);
  fs::create_directory(archive_in(folder_));
}

void Stage::report_failure(std::uint32_t rank, const std::string& cause) const {
  std::ofstream(folder_ + '/' + failure_name(rank)) << cause;
}

// Waits for as long as the rank's event file keeps growing, and a minute more.
void Stage::await_summary(std::uint32_t rank) {
  const std::string name = "rank " + std::to_string(rank);
  std::uintmax_t size = 0;
  for (std::chrono::microseconds idle = 0s, pause = 200us; !names_seen_.contains(summary_name(rank));) {
    names_seen_ = list_folder(folder_);
    if (names_seen_.contains(summary_name(rank))) return;
    if (names_seen_.empty()) throw std::runtime_error(folder_ + " has been removed");
    if (names_seen_.contains(failure_name(rank))) {
      std::string cause;
      std::getline(std::ifstream(folder_ + '/' + failure_name(rank)), cause);
      throw std::runtime_error(cause.empty() ? name + " could not write its part; the disk may be full"
                                             : cause);
    }
    if (idle > 60s) {
      std::error_code absent;
      const std::uintmax_t new_size = fs::file_size(event_file(folder_, rank), absent);
      if (absent || std::exchange(size, new_size) == new_size)
        throw std::runtime_error(name + " did not convert its journal");
      idle = 0s;
    }
    std::this_thread::sleep_for(pause);
    idle += pause;
    pause = std::min<std::chrono::microseconds>(pause + pause / 4, 200ms);
  }
}

// An earlier archive goes into the stage. So a merger whose stage has gone, with the journals that another
// one has merged or with a folder that the user has removed, cannot touch the archive that is there now.
void Stage::move_archive() const {
  for (const char* ending : {".otf2", ""}) {
    std::error_code absent;
    fs::rename(archive_in(trace_) + ending, folder_ + "/earlier" + ending, absent);
  }
  fs::rename(archive_in(folder_), archive_in(trace_));
  for (const char* ending : {".def", ".otf2"})
    fs::rename(archive_in(folder_ + "/head") + ending, archive_in(trace_) + ending);
}

void Stage::publish_and_remove_journals(MergeLock& lock) const {
  remove_spent_journals(trace_);
  {
    const Turn turn(trace_);
    move_archive();
    std::error_code ignored;  // what cannot be removed is only litter
    fs::rename(work_folder(trace_), spent_folder(trace_), ignored);
  }
  lock.release();
  remove_spent_journals(trace_);
}

void Stage::publish_and_keep_journals(const std::string& their_fingerprint) const {
  {
    const Turn turn(trace_);
    move_archive();
  }
  close(their_fingerprint);
}

void Stage::publish_copy() const {
  move_archive();
  fs::remove_all(folder_);
}

void Stage::close(const std::string& outcome) const {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  if (fs::exists(fs::path(folder_).parent_path(), ignored)) std::ofstream(outcome_file(trace_)) << outcome;
}

// On NFS and FUSE, a file that is still open somewhere stays under a hidden name until it is closed.
void remove_spent_journals(const std::string& trace) {
  std::error_code error;
  for (auto pause = 1ms; pause < 1s; pause *= 4) {
    fs::remove_all(spent_folder(trace), error);
    if (error != std::errc::directory_not_empty && error != std::errc::device_or_resource_busy) return;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace mpiwhy::formats::folder
