#include "interposer/core/trace_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "formats/base/archive_names.hpp"
#include "formats/journal/names.hpp"
#include "interposer/core/clock.hpp"
#include "interposer/core/system.hpp"

namespace mpiwhy::interposer {
namespace {

enum class Claim { ours, taken, impossible };

bool make_folders(const std::string& path) {
  if (mkdir(path.c_str(), 0777) == 0 || errno == EEXIST) return true;
  const std::size_t slash = path.rfind('/');
  if (errno != ENOENT || slash == 0 || slash == std::string::npos) return false;
  return make_folders(path.substr(0, slash)) && (mkdir(path.c_str(), 0777) == 0 || errno == EEXIST);
}

// The work folder appears with its owner's mark already inside. Renaming onto a folder that is not empty
// fails, on network file systems too, so exactly one job wins.
Claim claim(const std::string& trace, std::uint64_t job) {
  const std::string work = journal::work_folder(trace);
  const std::string mark = "/job-" + std::to_string(job);
  if (!exists(work)) {
    const std::string archive = trace + '/' + formats::archive::anchor_name;
    if (exists(archive + ".otf2") || exists(archive + ".def") || exists(archive)) return Claim::taken;
    const std::string draft =
        work + '.' + std::to_string(getpid()) + '.' + std::to_string(read_nanoseconds(CLOCK_REALTIME));
    if (make_folders(draft + mark) && std::rename(draft.c_str(), work.c_str()) == 0) return Claim::ours;
    const KeepErrno cause;
    rmdir((draft + mark).c_str());
    rmdir(draft.c_str());
    if (!exists(work)) return Claim::impossible;
  }
  return exists(work + mark) ? Claim::ours : Claim::taken;
}

}  // namespace

std::string claim_folder(const std::string& wanted, std::uint64_t job) {
  constexpr int max_namesakes = 100'000;
  for (int number = 1; number <= max_namesakes; ++number) {
    std::string trace = number == 1 ? wanted : wanted + '-' + std::to_string(number);
    const Claim result = claim(trace, job);
    if (result == Claim::ours) return trace;
    if (result == Claim::impossible) return {};
  }
  errno = EEXIST;
  return {};
}

}  // namespace mpiwhy::interposer
