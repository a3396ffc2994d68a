#include "analyzer/report/pictures/pictures.hpp"

namespace mpiwhy::pictures {

views::Sections sections_of(const Run& run) {
  views::Sections sections;
  if (auto picture = timeline(run)) sections.push_back({"Timeline", {std::move(*picture)}});
  if (run.has_profile()) sections.push_back({"Time outside MPI", {flame_graphs(run)}});
  for (const auto& [heading, draw] : {std::pair("Causes over time", &causes_over_time),
                                      {"Time per rank", &time_per_rank},
                                      {"GPUs and their ranks", &gpus},
                                      {"Who sends to whom", &communication_matrix},
                                      {"Message size against time", &message_times},
                                      {"Ranks on CPUs", &cpu_map}}) {
    auto picture = draw(run);
    if (!picture) continue;
    sections.push_back({heading, {std::move(*picture)}});
    if (draw == &communication_matrix)
      std::ranges::move(busiest_pairs(run), std::back_inserter(sections.back().blocks));
  }
  return sections;
}

}  // namespace mpiwhy::pictures
