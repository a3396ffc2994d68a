// mpiwhy-convert TRACE JOB RANK quiet|tell host|rank BYTES: what each rank starts after MPI_Finalize. BYTES
// is the size of the archive, if all ranks are like this one. The rank waits for one letter on standard
// output: "d" when it is done, or "n" if there will be no outcome to wait for in the folder.

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "formats/convert/events/rank_events.hpp"
#include "formats/folder/free_space.hpp"
#include "formats/folder/listing.hpp"
#include "formats/folder/merge.hpp"
#include "formats/folder/ownership.hpp"
#include "interposer/converter/assembly.hpp"
#include "interposer/converter/attempt.hpp"
#include "interposer/converter/page_price.hpp"
#include "interposer/converter/topology.hpp"

namespace mpiwhy::interposer {
namespace {

namespace convert = formats::convert;
namespace folder = formats::folder;

void say(const std::string& message) { std::fprintf(stderr, "mpiwhy: %s\n", message.c_str()); }

struct Converter {
  std::string trace;
  std::uint64_t job;
  std::uint32_t rank;
  bool quiet;
  bool describes_host;
  std::uint64_t archive_bytes;
  folder::Stage stage = folder::Stage::of_job(trace, job);

  void say_no_archive(const std::string& cause) const {
    say("no archive yet (" + cause +
        "). The journals are kept; put that right, or move the folder, and run: mpiwhy recover " + trace);
  }

  std::string find_role() const {
    if (access(folder::mark_folder(trace, job).c_str(), F_OK) != 0) return "none";
    return folder::leads_the_merge(trace, rank) ? "leads" : "follows";
  }

  // Apart, as the archive must not depend on hwloc.
  std::string describe_host() const try {
    const Attempt found =
        describes_host ? attempt([] { return describe_page_price() + describe_topology(); }) : Attempt();
    return found.failed ? "" : found.text;
  } catch (const Stalled&) {
    return "";
  }

  std::string convert_own_part(const std::string& of_host) const {
    stage.make();
    // The job may be writing its results just now.
    if (archive_bytes > folder::free_space_in(trace).bytes / 2)
      throw std::runtime_error("it would take most of the free space or of the quota");
    convert::RankSummary summary = convert::convert_rank(trace, rank, stage.folder(),
                                                         folder::was_told(trace, job, folder::news::thinned));
    std::istringstream words(of_host);
    for (std::string name, value; words >> name >> value;) summary.properties.emplace_back(name, value);
    convert::save_summary(summary, stage.summary_file(rank));
    return "";
  }

  std::string assemble() const {
    const std::vector<std::string> started = folder::started_jobs(trace);
    const auto [problem, notice, ranks] = assemble_archive(trace, job);
    if (!problem.empty() || quiet) return problem;
    if (ranks == 1 && !started.empty()) {
      return trace + " has only the process that started " +
             (started.size() == 1 ? "the job. The job's trace"
                                  : std::to_string(started.size()) + " jobs, of which the first went to " +
                                        started.front() + ". The last one's trace") +
             ": mpiwhy report " + started.back();
    }
    return (notice.empty() ? "" : notice + ". ") + "The trace is ready: mpiwhy report " + trace;
  }

  // False if there will be no outcome to wait for.
  bool run() const try {
    const Attempt role = attempt([&] { return find_role(); });
    if (role.failed || role.text == "none") {
      if (rank == 0 && role.failed) say_no_archive(role.text);
      if (rank == 0 && !role.failed)
        say("no archive: " + trace +
            " was removed or moved while the job ran. If it was moved, run mpiwhy recover on it");
      return false;
    }
    const bool leads = role.text == "leads";
    const std::string of_host = describe_host();
    Attempt result = attempt([&] { return convert_own_part(of_host); });
    if (leads && !result.failed) result = attempt([&] { return assemble(); });
    if (!result.failed) {
      if (!result.text.empty()) say(result.text);
      return true;
    }
    attempt([&] {
      leads ? stage.abandon() : stage.report_failure(rank, result.text);
      return "";
    });
    if (leads) say_no_archive(result.text);
    return true;
  } catch (const Stalled&) {
    if (rank == 0) say_no_archive(folder::no_answer);
    return false;
  }
};

void leave_the_application_behind() {
  // Its pipes and sockets must see their end.
  for (const std::string& name : folder::list_folder("/proc/self/fd")) {
    if (const int descriptor = std::stoi(name); descriptor > STDERR_FILENO) close(descriptor);
  }
  // A crash of ours, or a seccomp filter, must leave no core file among the user's.
  const rlimit nothing{};
  setrlimit(RLIMIT_CORE, &nothing);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace
}  // namespace mpiwhy::interposer

int main(int argc, char** argv) {
  if (argc != 7) {
    std::fputs(
        "mpiwhy-convert is started by libmpiwhy.so. To convert journals yourself: mpiwhy recover DIR\n",
        stderr);
    return 2;
  }
  mpiwhy::interposer::leave_the_application_behind();
  const mpiwhy::interposer::Converter converter{
      argv[1],
      std::strtoull(argv[2], nullptr, 10),
      static_cast<std::uint32_t>(std::strtoul(argv[3], nullptr, 10)),
      std::strcmp(argv[4], "quiet") == 0,
      std::strcmp(argv[5], "host") == 0,
      std::strtoull(argv[6], nullptr, 10)};
  std::putchar(converter.run() ? 'd' : 'n');
}
