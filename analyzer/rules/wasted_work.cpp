#include "analyzer/rules/wasted_work.hpp"

#include "analyzer/model/concerned.hpp"

namespace mpiwhy::rules {

Time lost_to_build(const RankFigures& rank) {
  Time lost{};
  for (const Waste waste : build_wastes) lost += rank.work.lost_to(waste);
  return lost;
}

Waste reference_waste_of(const Run& run) {
  const auto all = [&](Waste waste) {
    return run.sum([&](const RankFigures& rank) { return rank.work.lost_to(waste); });
  };
  return is_notable(all(Waste::reference_matrices), all(Waste::reference_other)) ? Waste::reference_matrices
                                                                                 : Waste::reference_other;
}

std::string file_with(const Run& run, Waste waste) {
  const Job& job = *run.job;
  std::map<std::string, Time> files;
  for (const StackTime& stack : run.profile.stacks) {
    if (stack.inspection.waste != waste) continue;
    const std::vector<std::uint32_t> frames = job.paths.places_on(stack.path);
    const auto frame =
        std::ranges::find_if(frames, [&](std::uint32_t place) { return !is_support(job.known[place].kind); });
    if (frame != frames.end()) files[job.paths.places[*frame].library] += stack.time;
  }
  return files.empty() ? job.program : largest_in(files);
}

}  // namespace mpiwhy::rules
