#include "analyzer/profile/gpu_profile.hpp"

namespace mpiwhy {

RankProfile regions_profile(const Job& job, Timeline& timeline) {
  const RankFigures& rank = timeline.figures;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<Time, Time>>
      stacks;  // all, and on the critical path
  std::map<std::uint32_t, Time> functions;
  Time total{};
  for (std::size_t i = 0; i < timeline.code_samples.size(); ++i) {
    const formats::otf2::CodeSample& piece = timeline.code_samples[i];
    if (piece.time < rank.init_leave || piece.time >= rank.finalize_enter) continue;
    auto& [all, critical] = stacks[{piece.path, piece.caller}];
    all += piece.weight;
    if (timeline.critical_samples[i]) critical += piece.weight;
    functions[piece.path] += piece.weight;
    total += piece.weight;
  }
  RankProfile profile;
  for (const auto& [place, time] : functions)
    profile.functions.push_back({rank.rank, place, job.known[place].kind, time});
  for (const auto& [paths, times] : stacks) {
    profile.stacks.push_back({rank.rank, paths.first, Spending::running, times.first, paths.second});
    profile.critical.emplace_back(profile.stacks.back()).time = times.second;
  }
  if (job.uses_gpus) {
    std::vector<ThreadTime> times;
    for (const StackTime& stack : profile.stacks) times.push_back({0, stack.path, stack.time});
    add_gpu_profile(job, timeline, times, 1, profile);
  }
  // What no region covers keeps its share, with no path.
  if (total > Time{} && total < rank.useful)
    profile.critical.push_back(
        {rank.rank, 0, Spending::unsampled,
         scaled(rank.useful - total, part_of(rank.critical, rank.finalize_enter - rank.init_leave))});
  return profile;
}

}  // namespace mpiwhy
