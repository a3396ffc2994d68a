#include "formats/folder/ownership.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "formats/folder/listing.hpp"
#include "formats/folder/process_status.hpp"
#include "formats/folder/raw_calls.hpp"
#include "formats/journal/hash.hpp"

namespace mpiwhy::formats::folder {
namespace {

constexpr const char* started_name = "/started";

enum class Claim { ours, taken, impossible };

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
  const std::string mark = '/' + mark_name(job);
  const std::set<std::string> names = list_folder(trace);
  if (!names.contains(work_name)) {
    const std::string archive = archive::anchor_name;
    if (names.contains(archive + ".otf2") || names.contains(archive + ".def") || names.contains(archive))
      return Claim::taken;
    const std::string draft = work + '.' + std::to_string(getpid()) + '.' +
                              std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
    if (make_folders(draft + mark) && std::rename(draft.c_str(), work.c_str()) == 0) return Claim::ours;
    const int cause = errno;
    rmdir((draft + mark).c_str());
    rmdir(draft.c_str());
    const bool won_by_another = list_folder(trace).contains(work_name);
    errno = cause;
    if (!won_by_another) return Claim::impossible;
  }
  return access((work + mark).c_str(), F_OK) == 0 ? Claim::ours : Claim::taken;
}

}  // namespace

std::string claim(const std::string& wanted, std::uint64_t job, std::int64_t task) {
  constexpr int max_namesakes = 100'000;
  for (std::int64_t number = 1; number <= task + max_namesakes; number = std::max(number, task) + 1) {
    std::string trace = number == 1 ? wanted : wanted + '-' + std::to_string(number);
    const Claim result = try_claim(trace, job);
    if (result == Claim::ours) return trace;
    if (result == Claim::impossible) return {};
  }
  errno = EEXIST;
  return {};
}

bool tell_other_ranks(const std::string& trace, std::uint64_t job, const char* news) {
  return mkdir((mark_folder(trace, job) + '/' + news).c_str(), 0777) == 0;
}

bool was_told(const std::string& trace, std::uint64_t job, const char* news) {
  return list_folder(mark_folder(trace, job)).contains(news);
}

void note_started_job(const std::string& work, const std::string& trace) {
  const int file = raw::open((work + started_name).c_str(), O_WRONLY | O_CREAT | O_APPEND);
  if (file < 0) return;
  syscall(SYS_write, file, trace.c_str(), trace.size() + 1);
  raw::close(file);
}

std::vector<std::string> started_jobs(const std::string& trace) {
  const std::string names = read_file(work_folder(trace) + started_name, 64 << 20);
  std::vector<std::string> traces;
  for (std::size_t at = 0; at < names.size(); at += traces.back().size() + 1) traces.emplace_back(&names[at]);
  return traces;
}

void mark_alive(int journal) {
  struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  syscall(SYS_fcntl, journal, F_SETLK, &lock);  // see raw_calls.hpp
}

const std::string& boot_id() {
  // Never destroyed: MPI may be called from any exit handler.
  static const std::string& id = *new std::string(read_file("/proc/sys/kernel/random/boot_id"));
  return id;
}

std::uint64_t this_machine() {
  const std::string& boot = boot_id();
  // A /proc from outside this process's namespace has other ids.
  if (boot.empty() || std::atoi(read_file("/proc/self/stat").c_str()) != getpid()) return 0;
  std::uint64_t machine = journal::hash_text(boot);
  for (const char* space : {"/proc/self/ns/pid", "/proc/self/ns/time"}) {
    struct stat status {};
    stat(space, &status);
    machine = journal::mix(machine, status.st_ino);
  }
  return machine;
}

std::optional<journal::Identity> identify(int process) {
  const auto status = read_process_status("/proc/" + std::to_string(process));
  if (!status || (status->state == 'Z' && status->threads <= 1)) return std::nullopt;
  return journal::Identity{this_machine(), status->started};
}

void await_outcome(const std::string& trace) {
  constexpr useconds_t patience = longest_merge_s * 1'000'000;
  for (useconds_t waited = 0; waited < patience;) {
    const std::set<std::string> names = list_folder(trace);
    const bool merging = names.contains(work_name);
    if (merging ? list_folder(work_folder(trace)).contains(outcome_name) : !names.contains(spent_name))
      return;
    const useconds_t pause = 5000 + waited / 4;
    usleep(pause);
    waited += pause;
  }
}

}  // namespace mpiwhy::formats::folder
