#pragma once

#include "interposer/storage/ring.hpp"

namespace mpiwhy::interposer {

// Starts mpiwhy-gpus once the rank is seen to use a GPU, and puts what that finds into the journal. It never
// waits for it. Make it on the main thread, and use it on one that has its own descriptors.
class GpuWatcher {
 public:
  GpuWatcher(Ring& ring, std::size_t ranks_on_host);

  // MPI_Init has returned; in it, MPI itself looks for GPUs. Both times are monotonic.
  void begin(std::int64_t now_ns, std::int64_t rank_started_ns, bool speaks_for_host);
  bool wants_sample_at(std::int64_t ns) const { return !is_wanted_ && begun_ns_ != 0 && ns > begun_ns_; }
  void note_use() { is_wanted_ = true; }
  void look(bool is_last);

 private:
  void start_helper();
  void read_helper();

  Ring& ring_;
  std::size_t ranks_on_host_;
  std::vector<std::string> environment_;
  bool was_given_gpus_;
  std::int64_t begun_ns_ = 0, rank_started_ns_ = 0;
  bool is_wanted_ = false, was_started_ = false;
  int helper_ = -1;  // a pipe; it ends when that is closed
  std::string received_, latest_;
  std::int64_t started_ns_ = 0, next_write_ns_ = 0;
};

}  // namespace mpiwhy::interposer
