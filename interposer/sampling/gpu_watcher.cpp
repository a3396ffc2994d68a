#include "interposer/sampling/gpu_watcher.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "formats/folder/raw_calls.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/own_process.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

// Batch systems write "NoDevFiles" or "-1" for none.
bool names_a_gpu(const char* name) {
  const std::string list = variable(name);
  return list.find_first_of("0123456789") == 0 || list.starts_with("GPU-") || list.starts_with("MIG-");
}

}  // namespace

GpuWatcher::GpuWatcher(Ring& ring, std::size_t ranks_on_host)
    : ring_(ring),
      ranks_on_host_(ranks_on_host),
      environment_(variables_named({"LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                    "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "SLURM_GPUS_ON_NODE"})),
      was_given_gpus_(names_a_gpu("CUDA_VISIBLE_DEVICES") || names_a_gpu("ROCR_VISIBLE_DEVICES")) {}

// One rank of a host tells of the GPUs that a job was given, even if it never uses them.
void GpuWatcher::begin(std::int64_t now_ns, std::int64_t rank_started_ns, bool speaks_for_host) {
  begun_ns_ = now_ns;
  rank_started_ns_ = rank_started_ns;
  is_wanted_ = was_given_gpus_ && speaks_for_host;
}

void GpuWatcher::start_helper() {
  const Permit allowed = permit(ability::processes);
  int ends[2];
  if (!allowed || adopts_orphans() || pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return;
  helper_ = ends[0];
  started_ns_ = read_nanoseconds(CLOCK_MONOTONIC);
  const OwnProcess helper{
      {std::string(front->own_folder) + "/mpiwhy/mpiwhy-gpus", std::to_string(getpid()),
       std::to_string((started_ns_ - rank_started_ns_) / 1'000'000), std::to_string(ranks_on_host_)},
      environment_,
      ends[1],
      true};
  helper.start();
  formats::folder::raw::close(ends[1]);
}

void GpuWatcher::read_helper() {
  std::array<char, 8192> part;
  long bytes = 0;
  while ((bytes = syscall(SYS_read, helper_, part.data(), part.size())) > 0) {
    received_.append(part.data(), bytes);
    for (std::size_t end = 0; (end = received_.find('\0')) != std::string::npos; received_.erase(0, end + 1))
      latest_ = received_.substr(0, end);
  }
  if (bytes == 0) formats::folder::raw::close(std::exchange(helper_, -1));
}

// Each text replaces the one before, so only a rank that is killed needs more than the last.
void GpuWatcher::look(bool is_last) {
  constexpr std::int64_t least_pause_ns = 500'000'000;
  if (!is_wanted_) return;
  if (!is_last && !std::exchange(was_started_, true)) start_helper();
  if (helper_ >= 0) read_helper();
  const std::int64_t now_ns = read_nanoseconds(CLOCK_MONOTONIC);
  if (latest_.empty() || (now_ns < next_write_ns_ && !is_last)) return;
  next_write_ns_ = now_ns + std::max((now_ns - started_ns_) / 4, least_pause_ns);
  ring_.put_texts(journal::Kind::property, 0, formats::archive::property::gpus, std::exchange(latest_, {}));
}

}  // namespace mpiwhy::interposer
