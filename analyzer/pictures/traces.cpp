#include "analyzer/pictures/pictures.hpp"
#include "analyzer/pictures/run_pictures.hpp"
#include "analyzer/pictures/speedup.hpp"

namespace mpiwhy::pictures {
namespace {

void add_section(Sections& sections, const char* heading, std::optional<views::Picture> picture) {
  if (picture) sections.push_back({heading, {std::move(*picture)}});
}

}  // namespace

Sections of(const Report& report) {
  Sections sections;
  add_section(sections, "Time per rank", time_per_rank(report.run));
  add_section(sections, "Timeline", timeline(report.run));
  add_section(sections, "Who sends to whom", communication_matrix(report.run));
  add_section(sections, "Message size against time", message_times(report.run));
  add_section(sections, "Ranks on CPUs", cpu_map(report.run));
  return sections;
}

Sections of(const compare::Diff& diff) {
  Sections sections;
  if (!diff.identical) add_section(sections, "Ranks on hosts", rank_maps(diff.a, diff.b));
  return sections;
}

Sections of(const compare::Scaling& scaling) {
  std::vector<ScaledRun> runs;
  runs.reserve(scaling.runs.size());
  for (const compare::ScaledRun& run : scaling.runs) {
    const auto hosts =
        run.run.definitions->hosts_known ? std::optional<std::uint32_t>(run.hosts()) : std::nullopt;
    runs.push_back({run.layout, static_cast<double>(run.ranks()), hosts, run.efficiency});
  }
  return {speedup_section(runs, runs[scaling.base].size, "Ranks", scaling.weak)};
}

}  // namespace mpiwhy::pictures
