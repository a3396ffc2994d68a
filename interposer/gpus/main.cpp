// mpiwhy-gpus PID AGE_MS RANKS_ON_HOST: what a rank starts once it uses a GPU. It is a process of its own, so
// that a driver that hangs or crashes does not touch the application. After each look at the GPUs it writes
// the whole of archive::property::gpus and a null byte to standard output, and it ends when nobody reads
// that.

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <sstream>
#include <thread>

#include "interposer/gpus/gpu.hpp"
#include "interposer/gpus/load_history.hpp"

namespace mpiwhy::gpus {
namespace {

using namespace std::chrono_literals;
using Duration = LoadHistory::Duration;

class Watcher {
 public:
  Watcher(unsigned rank_process, Duration rank_age) : rank_process_(rank_process), rank_age_(rank_age) {
    add(nvidia_gpus());
    add(amd_gpus());
  }

  // A driver that is slow to answer is asked less often, as the application may be waiting for it too.
  void watch(int output, long ranks_on_host) {
    constexpr int one_in = 100, ranks_at_full_rate = 8;
    const long slowdown = std::max(ranks_on_host / ranks_at_full_rate, 1L);
    std::minstd_rand random(rank_process_);
    for (Duration pause = 100ms; !watched_.empty(); std::this_thread::sleep_for(pause)) {
      const Duration now = age();
      for (Watched& one : watched_) {
        if (const auto percent = one.is_given || one.is_used ? one.gpu.percent_busy() : std::nullopt)
          one.history.add(std::max(now - pause - 1s, last_look_), now, *percent);
      }
      last_look_ = now;
      // Uneven, to keep in step with no program.
      pause =
          std::min<Duration>(std::max(one_in * (age() - now), slowdown * Duration(75 + random() % 50)), 5s);
      if (now >= next_listing_) list_processes();
      if (dprintf(output, "%s%c", text().c_str(), '\0') < 0) return;
    }
  }

 private:
  struct Watched {
    Gpu gpu;
    std::size_t index = 0;
    bool is_given = false, is_used = false;
    std::size_t most_processes = 0;
    LoadHistory history;
  };

  Duration age() const { return std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - start_); }

  // Where Slurm has counted them all for the job, those that are hidden from this rank are the job's too.
  void add(const Gpus& gpus) {
    const bool has_all = items_in("SLURM_GPUS_ON_NODE") == std::vector{std::to_string(gpus.size())};
    for (std::size_t index = 0; index < gpus.size(); ++index)
      watched_.push_back({gpus[index], index, has_all || gpus[index].is_visible});
  }

  void list_processes() {
    constexpr int one_in = 200;
    const Duration before = age();
    for (Watched& one : watched_) {
      const std::set<unsigned> processes = one.gpu.processes();
      one.is_used = one.is_used || processes.contains(rank_process_);
      one.most_processes = std::max(one.most_processes, processes.size());
    }
    next_listing_ = age() + std::min<Duration>(std::max(before / 8, one_in * (age() - before)), 10s);
  }

  std::string text() const {
    const auto one_line = [](std::string text, char for_space) {
      std::ranges::replace_if(
          text, [](unsigned char letter) { return letter <= ' '; }, for_space);
      return text;
    };
    std::ostringstream lines;
    for (const auto& [gpu, index, is_given, is_used, most_processes, history] : watched_) {
      if (!is_given && !is_used) continue;
      const char* state = is_used ? "used" : gpu.is_visible ? "visible" : "given";
      lines << gpu.maker << ' ' << (gpu.id.empty() ? std::to_string(index) : one_line(gpu.id, '_')) << ' '
            << index << ' ' << state << ' ' << most_processes << ' ' << rank_age_.count() << ' '
            << history.text() << ' ' << (gpu.name.empty() ? "GPU" : one_line(gpu.name, ' ')) << '\n';
    }
    return lines.str();
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  unsigned rank_process_;
  Duration rank_age_;  // at the start
  Duration last_look_{}, next_listing_{};
  std::vector<Watched> watched_;
};

// Returns the pipe to the rank. A driver may print, so it is standard output no more.
int leave_the_rank_alone() {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  // The rank's own core is the one that is surely busy.
  std::array<cpu_set_t, 8> all{};
  std::memset(all.data(), 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, all.data());
  const int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  fcntl(output, F_SETFL, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::thread([output] {
    pollfd closed{output, 0, 0};
    while (poll(&closed, 1, -1) < 0) continue;
    _exit(0);
  }).detach();
  return output;
}

}  // namespace
}  // namespace mpiwhy::gpus

int main(int argc, char** argv) {
  namespace gpus = mpiwhy::gpus;
  if (argc != 4) {
    std::fputs("mpiwhy-gpus is started by libmpiwhy.so.\n", stderr);
    return 2;
  }
  const int output = gpus::leave_the_rank_alone();
  gpus::Watcher(std::strtoul(argv[1], nullptr, 10), gpus::Duration(std::atoll(argv[2])))
      .watch(output, std::atol(argv[3]));
  _exit(0);  // a driver's destructors may hang too
}
