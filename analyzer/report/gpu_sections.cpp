#include "analyzer/report/gpu_sections.hpp"

#include "analyzer/model/words.hpp"
#include "analyzer/report/detail_sections.hpp"

namespace mpiwhy {
namespace {

std::optional<double> in_seconds(std::optional<Time> time) {
  return time ? std::optional(seconds(*time)) : std::nullopt;
}

views::Section gpu_table(const Run& run) {
  views::Table table{{"Host", "GPU", "Ranks", "Busy", "Of the run", "Only copying", "Largest kernel"}};
  for (const Gpu& gpu : std::span(run.gpus).first(std::min(most_rows, run.gpus.size()))) {
    table.rows.push_back(
        {{run.job->hosts[gpu.host].name},
         {gpu.name},
         {gpu.ranks.empty() ? "none" : words::ranges(gpu.ranks)},
         views::seconds_cell(in_seconds(gpu.busy)),
         views::percent_cell(gpu.busy ? std::optional(part_of(*gpu.busy, run.wall)) : std::nullopt),
         views::seconds_cell(in_seconds(gpu.copying)),
         {gpu.kernels.empty() ? std::string(views::unknown_figure) : gpu.kernels[0].name}});
  }
  return {"GPUs", {views::without_unknown_columns(table)}};
}

views::Section kernel_table(const Run& run) {
  views::Table table{{"Kernel", "Time", "Launches"}};
  for (const auto& [name, time, launches] : run.kernels)
    table.rows.push_back({{name},
                          views::seconds_cell(seconds(time)),
                          views::count_cell(launches > 0 ? std::optional(launches) : std::nullopt)});
  return {"The largest kernels, summed over ranks", {views::without_unknown_columns(table)}};
}

}  // namespace

views::Sections gpu_sections(const Run& run) {
  views::Sections sections;
  if (!run.gpus.empty()) sections.push_back(gpu_table(run));
  if (!run.kernels.empty()) sections.push_back(kernel_table(run));
  return sections;
}

views::Json gpus_json(const Run& run) {
  views::Json gpus;
  for (const Gpu& gpu : run.gpus) {
    views::Json kernels;
    for (const auto& [name, time, launches] : gpu.kernels)
      kernels.push_back({{"name", name}, {"seconds", seconds(time)}, {"launches", launches}});
    gpus.push_back(
        {{"host", run.job->hosts_known ? views::Json(run.job->hosts[gpu.host].name) : views::Json()},
         {"name", gpu.name},
         {"id", gpu.id},
         {"ranks", gpu.ranks},
         {"busy_s", views::or_null(in_seconds(gpu.busy))},
         {"copying_s", views::or_null(in_seconds(gpu.copying))},
         {"kernels", kernels}});
  }
  return gpus;
}

}  // namespace mpiwhy
