#include "formats/folder/ownership.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>

namespace mpiwhy::formats::folder {
namespace {

enum class Claim { ours, taken, impossible };

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool make_folders(const std::string& path) {
  if (mkdir(path.c_str(), 0777) == 0 || errno == EEXIST) return true;
  const std::size_t slash = path.rfind('/');
  if (errno != ENOENT || slash == 0 || slash == std::string::npos) return false;
  return make_folders(path.substr(0, slash)) && (mkdir(path.c_str(), 0777) == 0 || errno == EEXIST);
}

// The work folder appears with its owner's mark already inside. Renaming onto a folder that is not empty
// fails, on network file systems too, so exactly one job wins.
Claim try_claim(const std::string& trace, std::uint64_t job) {
  const std::string work = work_folder(trace);
  const std::string mark = "/job-" + std::to_string(job);
  if (!exists(work)) {
    const std::string archive = archive_in(trace);
    if (exists(archive + ".otf2") || exists(archive + ".def") || exists(archive)) return Claim::taken;
    const std::string draft = work + '.' + std::to_string(getpid()) + '.' +
                              std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
    if (make_folders(draft + mark) && std::rename(draft.c_str(), work.c_str()) == 0) return Claim::ours;
    const int cause = errno;
    rmdir((draft + mark).c_str());
    rmdir(draft.c_str());
    const bool won_by_another = exists(work);
    errno = cause;
    if (!won_by_another) return Claim::impossible;
  }
  return exists(work + mark) ? Claim::ours : Claim::taken;
}

}  // namespace

std::string claim(const std::string& wanted, std::uint64_t job) {
  constexpr int max_namesakes = 100'000;
  for (int number = 1; number <= max_namesakes; ++number) {
    std::string trace = number == 1 ? wanted : wanted + '-' + std::to_string(number);
    const Claim result = try_claim(trace, job);
    if (result == Claim::ours) return trace;
    if (result == Claim::impossible) return {};
  }
  errno = EEXIST;
  return {};
}

void mark_alive(int journal) {
  struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  fcntl(journal, F_SETLK, &lock);
}

void await_outcome(const std::string& trace) {
  constexpr useconds_t patience = 60'000'000;
  for (useconds_t waited = 0; waited < patience;) {
    const bool working = exists(work_folder(trace)) || exists(spent_folder(trace));
    if (!working || exists(outcome_file(trace))) return;
    const useconds_t pause = 5000 + waited / 4;
    usleep(pause);
    waited += pause;
  }
}

}  // namespace mpiwhy::formats::folder
