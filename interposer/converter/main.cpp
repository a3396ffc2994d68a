// mpiwhy-convert TRACE RANK quiet|tell: what each rank starts after MPI_Finalize.
// It holds its standard output open until it is done, which is how the rank waits for it.

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <functional>

#include "formats/convert/rank_events.hpp"
#include "formats/folder/merge.hpp"
#include "interposer/converter/assembly.hpp"

namespace mpiwhy::interposer {
namespace {

namespace convert = formats::convert;
namespace folder = formats::folder;

void say(const std::string& message) { std::fprintf(stderr, "mpiwhy: %s\n", message.c_str()); }

// Runs a step in a child, so that even a crash is reported. Returns the cause of its failure, if any.
std::string failure_of(const std::function<void()>& step) {
  int ends[2];
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) return std::strerror(errno);
  if (child == 0) {
    try {
      step();
    } catch (const std::filesystem::filesystem_error& error) {
      dprintf(ends[1], "%s: %s", error.path1().c_str(), error.code().message().c_str());
    } catch (const std::exception& error) {
      dprintf(ends[1], "%s", error.what());
    }
    _exit(0);
  }
  close(ends[1]);
  std::string cause(4096, '\0');
  cause.resize(std::max<ssize_t>(read(ends[0], cause.data(), cause.size()), 0));
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? std::string("the converter was stopped: ") + strsignal(WTERMSIG(status))
                             : cause;
}

void convert_rank(const std::string& trace, std::uint32_t rank, bool quiet) {
  const bool leads = folder::leads_the_merge(trace, rank);
  std::string failure = failure_of([&] {
    folder::make_stage(trace);
    convert::RankSummary summary = convert::convert_rank(trace, rank, folder::stage_folder(trace));
    convert::save_summary(summary, folder::summary_file(trace, rank));
  });
  if (!failure.empty()) folder::report_failure(trace, rank, failure);
  if (!leads) return;
  if (failure.empty()) {
    failure = failure_of([&] {
      const auto [problem, notice] = assemble_archive(trace);
      if (!problem.empty())
        say(problem);
      else if (!quiet)
        say((notice.empty() ? "" : notice + ". ") + "The trace is ready: mpiwhy report " + trace);
    });
  }
  if (failure.empty()) return;
  folder::abandon_merge(trace);
  say("no archive yet (" + failure +
      "). The journals are kept; put that right, or move the folder, and run: mpiwhy recover " + trace);
}

}  // namespace
}  // namespace mpiwhy::interposer

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs(
        "mpiwhy-convert is started by libmpiwhy.so. To convert journals yourself: mpiwhy recover DIR\n",
        stderr);
    return 2;
  }
  if (fork() > 0) return 0;
  constexpr long close_range_call = 436;
  syscall(close_range_call, STDERR_FILENO + 1, ~0U,
          0);  // the application's pipes and sockets must see their end
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  mpiwhy::interposer::convert_rank(argv[1], std::strtoul(argv[2], nullptr, 10),
                                   std::strcmp(argv[3], "quiet") == 0);
}
