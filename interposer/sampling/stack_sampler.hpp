#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "interposer/host/main_memory.hpp"
#include "interposer/host/options.hpp"
#include "interposer/sampling/gpu_watcher.hpp"
#include "interposer/sampling/open_files.hpp"
#include "interposer/sampling/register_writer.hpp"
#include "interposer/sampling/script_writer.hpp"
#include "interposer/sampling/stack_writer.hpp"
#include "interposer/storage/budget.hpp"

namespace mpiwhy::interposer {

// A thread that samples the code of all the application's threads, into a journal of its own. Make it on the
// main thread before MPI_Init, and never destroy it: its thread may be stuck in a file system.
class StackSampler {
 public:
  // Call all of these undisturbed.
  StackSampler(const Options& options, std::size_t ranks_on_host, WriterThread& writer, Budget& budget);

  // Once the rank has a folder. `main` is the header of its first journal.
  void move_to(std::string path, journal::Header& main, bool speaks_for_host);
  void stop();
  // Waits until all is written.
  void finish();

  // Notes in the rank's first journal what could not be sampled. Unless that is only other threads, it stops.
  void leave_out(journal::Unsampled what);
  // While the code that the waiting snapshots are in is still loaded.
  void catch_up();
  void give_up(Abilities lost);
  void before_signal_stack(Address setter);

  // For a thread that has computed with subnormal numbers. perf does not give the vector registers, so from
  // then on the main thread gets a timer's signals too.
  static void watch_floats();

 private:
  struct Watched {
    std::unique_ptr<SnapshotSource> source;  // null for a thread that cannot be sampled, or is ours
    std::uint32_t number = 0;
    std::int64_t missed_ns = 0;  // before it was found
    std::uint64_t snapshots = 0;
    bool has_run = false;  // since its last burst
  };

  void run();
  void take_rounds();
  void charge(std::uint64_t bytes);
  std::string pause_for(std::int64_t pause_ns);
  bool has_snapshots();
  void drain_sources();
  void watch(int thread, std::int64_t missed_ns);
  void follow_threads(std::int64_t pause_ns);
  void take_round(std::int64_t pause_ns);
  void write(Snapshot snapshot, Watched& thread);
  void write_stack(const Snapshot& snapshot, std::uint32_t thread);
  void look_at_main_thread(std::int64_t pause_ns, std::int64_t ran_ns);
  void take_bursts();
  bool has_room() const;

  const Options& options_;
  std::int64_t period_ns_;
  int main_thread_;
  std::size_t ranks_on_host_;
  python::ThreadState script_ = python::own_thread_state();  // of that thread
  Budget& budget_;
  std::size_t perf_buffers_ = 0;  // that it may have at a time
  Ring ring_;
  StackWriter stacks_{ring_};
  ScriptWriter scripts_{ring_};
  RegisterWriter registers_{ring_};
  OpenFiles files_{ring_};
  GpuWatcher gpus_{ring_, ranks_on_host_};
  MemoryProbe memory_;
  std::int64_t next_burst_ns_ = 0;
  std::uint64_t bursts_ = 0;
  int last_in_turn_ = 0;  // of the other threads, for a burst
  std::atomic<SnapshotSource*> floats_ = nullptr;
  static inline std::atomic<StackSampler*> blind_to_floats_ = nullptr;
  std::mutex threads_mutex_;  // its own thread holds it, but for its pauses
  std::map<int, Watched> threads_;
  std::uint32_t numbered_threads_ = 1;
  std::uint64_t rounds_ = 0;
  std::int64_t main_cpu_ns_ = 0, process_cpu_ns_ = 0;
  std::int64_t unsampled_ns_ = 0;  // of other threads, since they were last listed
  std::uint64_t bytes_used_ = 0, words_charged_ = 0;
  std::uint64_t thinning_ = 1;  // one in so many snapshots is kept

  OwnThread thread_;
  bool started_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string path_;
  bool speaks_for_host_ = false;
  std::atomic<bool> stopping_ = false;
  bool is_behind_ = false;
  std::uint64_t unsampled_ = 0;
  Ticks created_at_ = Clock::now(), given_up_at_ = 0;
  journal::Header* main_header_ = nullptr;
};

}  // namespace mpiwhy::interposer
