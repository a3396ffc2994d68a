#pragma once

#include <fmt/ranges.h>

#include "analyzer/wording/gpus.hpp"
#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline constexpr const char* without_busy_time = "Nothing tells how busy the GPU was";

// Without the GPU's busy time, the advice may be for a loss that is not there.
inline Statement if_its_load_is_low(std::string heading, std::string seen, std::string_view advice) {
  return {
      std::move(heading), std::move(seen),
      "Watch the GPU's load during a run, with its maker's tool. If that is low, `--all` says what to do.",
      "", fmt::format("Only if the load is low: {}", advice)};
}

inline std::string on_kernels(const Subject& it, Rank rank, const GpuFigures& gpu) {
  return fmt::format("Rank {}'s {} ran its kernels for {} of {}.", rank, device_noun(gpu), time(gpu.busy),
                     time(it.run.wall));
}

inline Statement say(const Subject& it, const evidence::GpuIdle& seen) {
  const bool is_in_runtime = 2 * seen.gpu.in_runtime > seen.time && it.found.basis != Basis::assumed;
  const std::string advice =
      is_in_runtime
          ? "Most of that is in the GPU runtime's own calls. Set up, compile and allocate once, and launch "
            "fewer, larger kernels."
          : fmt::format(
                "See whether a setting of the program moves the work of {} to the GPU, or runs it "
                "beside the kernels.",
                it.line());
  const char* otherwise = is_in_runtime ? "A larger problem for each GPU makes its kernels larger too."
                                        : "If not, more ranks on each GPU would use it better.";
  if (it.found.basis == Basis::assumed)
    return if_its_load_is_low(
        "the GPU may wait for the CPU",
        fmt::format("{} on the CPU, and rank {} waited for its GPU for only {}. {}, so kernels may have "
                    "run meanwhile.",
                    it.spent(seen.time), seen.rank, time(seen.gpu.blocked), without_busy_time),
        advice + ' ' + otherwise);
  return {"the GPU waits for the CPU", on_kernels(it, seen.rank, seen.gpu), advice,
          fmt::format("For {} it had nothing to do, while the rank ran code on the CPU.", time(seen.time)),
          otherwise};
}

inline Statement say(const Subject& it, const evidence::GpuCopies& seen) {
  const std::string spent = it.spent(seen.time);
  const std::string advice = "Keep the data on the GPU between steps, or copy only what has changed.";
  constexpr const char* more_advice =
      "Pinned host memory copies faster, and a GPU-aware MPI needs no copy for a message.";
  if (it.found.basis == Basis::assumed)
    return if_its_load_is_low(
        "GPU copies may take time",
        fmt::format("{} in calls that copy to or from a GPU. {}, so they may have been waiting for kernels.",
                    spent, without_busy_time),
        advice + ' ' + more_advice);
  return {"GPU copies take time",
          fmt::format("{} on copies to and from the {}.", spent, device_noun(seen.gpu)), advice,
          seen.gpu.source == GpuFigures::Source::none ? "" : on_kernels(it, seen.rank, seen.gpu),
          more_advice};
}

// Only Slurm has a flag for it.
inline std::string gpu_wrapper(const Subject& it, const evidence::GpuShared& seen) {
  const Job& job = it.job;
  const char* variable = seen.gpu.maker == GpuMaker::amd ? "ROCR_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
  const char* local_rank = job.launcher == LauncherKind::open_mpi ? "OMPI_COMM_WORLD_LOCAL_RANK"
                           : job.launcher == LauncherKind::hydra  ? "MPI_LOCALRANKID"
                                                                  : nullptr;
  if (local_rank == nullptr) return fmt::format("set {} for each rank to a GPU of its own", variable);
  const std::string turn = fmt::format("{} % {}", local_rank, seen.usable.size());
  if (seen.usable.back() + 1 == seen.usable.size() && !seen.has_unlike_gpus)
    return fmt::format("put `sh -c '{}=$(({})) exec \"$@\"' -` before the program's name", variable, turn);
  // The numbers are in the order of the bus, and CUDA's by default in that of speed.
  const std::string wrapper =
      fmt::format("`sh -c '{}{}=$(echo {} | cut -d, -f$(({} + 1))) exec \"$@\"' -`",
                  seen.gpu.maker == GpuMaker::nvidia ? "CUDA_DEVICE_ORDER=PCI_BUS_ID " : "", variable,
                  fmt::join(seen.usable, ","), turn);
  return fmt::format("put {} before the program's name", it.command(wrapper));
}

inline Statement say(const Subject& it, const evidence::GpuTurns&) {
  return {
      "ranks take turns at their GPUs",
      fmt::format("{} share GPUs, and a rank whose kernels come first then waits for the others.", it.who()),
      "More GPUs would shorten that. With the same ones, `mpiwhy sweep` measures whether one rank for each "
      "is faster."};
}

inline Statement say(const Subject& it, const evidence::GpuShared& seen) {
  const Gpu& gpu = seen.gpu;
  return {
      "ranks share a GPU while another idles",
      fmt::format("{} share one GPU of {}, which was busy for {} of {}, while {} there had nothing to do.",
                  words::capitalized(words::ranks(gpu.ranks)), it.name(it.job.hosts[gpu.host].name),
                  time(gpu.busy.value_or(Time{})), time(it.run.wall),
                  seen.idle == 1 ? "another" : fmt::format("{} others", seen.idle)),
      fmt::format("Spread the ranks over the GPUs: {}.",
                  it.has_remedy() ? "try " + it.remedy() : gpu_wrapper(it, seen)),
      "", "Each rank then sees only its own, as device 0."};
}

}  // namespace mpiwhy::wording
