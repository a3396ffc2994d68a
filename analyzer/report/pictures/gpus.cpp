#include "analyzer/model/words.hpp"
#include "analyzer/report/pictures/pictures.hpp"
#include "analyzer/report/pictures/rank_rows.hpp"
#include "analyzer/views/axis.hpp"
#include "analyzer/views/cause_style.hpp"

namespace mpiwhy::pictures {
namespace {

constexpr std::size_t most_gpus_drawn = 16, most_ranks_of_a_gpu = 4;
constexpr double gpu_bar_height = 18, gpu_line_height = 21;

enum class GpuPart : std::uint8_t { kernels, copies, idle, waiting, host_code, rest };
using GpuParts = std::vector<std::pair<GpuPart, Time>>;

views::Key key_of_part(GpuPart part) {
  const auto keys = std::to_array<views::Key>(
      {{"GPU runs kernels", "#54428e"},
       {"GPU only copies", "#cc6677"},
       {"GPU runs no kernel", "#f0ead2"},
       {"Rank waits for it, or copies", "#b3a4e0"},
       {"Rank runs host code", std::string(views::style_of(Cause::compute).colour)},
       {"MPI and the rest", std::string(views::style_of(Cause::local_communication).colour)}});
  return keys.at(static_cast<std::size_t>(part));
}

class GpuBars {
 public:
  explicit GpuBars(const Run& run)
      : run_(run),
        hosts_(host_labels(*run.job)),
        axis_(views::linear_axis(0, seconds(run.wall), views::seconds_tick)) {}

  void add(const Gpu& gpu) {
    picture_.labels.push_back({{0, top_ + 10},
                               fmt::format("{}: {}", hosts_[gpu.host], gpu.name.substr(0, 28)),
                               views::Side::right});
    top_ += gpu_line_height;
    const Time copying = gpu.copying.value_or(Time{});
    if (!gpu.busy)
      picture_.labels.push_back({{0.01, top_ + gpu_bar_height / 2}, "unknown", views::Side::right});
    add_bar("GPU", gpu.name,
            gpu.busy ? GpuParts{{GpuPart::kernels, *gpu.busy},
                                {GpuPart::copies, copying},
                                {GpuPart::idle, run_.wall - *gpu.busy - copying}}
                     : GpuParts{});
    if (gpu.ranks.size() > most_ranks_of_a_gpu) {
      add_ranks(gpu.ranks, fmt::format("{} ranks", gpu.ranks.size()));
    } else {
      for (const Rank rank : gpu.ranks) add_ranks({&rank, 1}, fmt::format("Rank {}", rank));
    }
    top_ += 4;
  }

  views::Picture finish(std::string caption) && {
    picture_.caption = std::move(caption);
    picture_.x_title = "Time, summed over the run";
    for (const GpuPart part : drawn_) picture_.legend.push_back(key_of_part(part));
    views::draw_x_axis(picture_, axis_, top_);
    return std::move(picture_);
  }

 private:
  void add_ranks(std::span<const Rank> ranks, const std::string& label) {
    Time blocked{}, host{};
    for (const Rank rank : ranks) {
      const RankFigures& own = *std::ranges::lower_bound(run_.ranks, rank, {}, &RankFigures::rank);
      blocked += own.gpu.blocked / std::ssize(ranks);
      host += (own.useful - own.gpu.blocked) / std::ssize(ranks);
    }
    add_bar(label, words::ranks(ranks),
            {{GpuPart::waiting, blocked},
             {GpuPart::host_code, host},
             {GpuPart::rest, run_.wall - blocked - host}});
  }

  void add_bar(const std::string& label, const std::string& name, const GpuParts& parts) {
    picture_.labels.push_back({{0, top_ + gpu_bar_height / 2}, label, views::Side::left});
    double reached = 0;
    for (const auto& [part, time] : parts) {
      if (time <= Time{}) continue;
      const views::Key key = key_of_part(part);
      picture_.boxes.push_back({{axis_.share(reached), top_},
                                {axis_.share(reached + seconds(time)), top_ + gpu_bar_height},
                                key.colour,
                                fmt::format("{}, {}: {}", key.label, name, words::seconds(seconds(time)))});
      reached += seconds(time);
      drawn_.insert(part);
    }
    top_ += gpu_line_height;
  }

  const Run& run_;
  std::vector<std::string> hosts_;
  views::Axis axis_;
  views::Picture picture_;
  std::set<GpuPart> drawn_;
  double top_ = 0;
};

}  // namespace

std::optional<views::Picture> gpus(const Run& run) {
  if (run.gpus.empty()) return std::nullopt;
  std::vector<const Gpu*> shown;
  for (const Gpu& gpu : run.gpus) shown.push_back(&gpu);
  std::string caption = "Each GPU, and under it the ranks that used it.";
  if (shown.size() > most_gpus_drawn) {
    std::ranges::stable_sort(shown, std::greater(), &Gpu::busy);
    shown.erase(shown.begin() + most_gpus_drawn / 2, shown.end() - most_gpus_drawn / 2);
    caption += fmt::format(" Of {} GPUs, these are the {} busiest and the {} idlest.",
                           words::number(run.gpus.size()), most_gpus_drawn / 2, most_gpus_drawn / 2);
  }
  GpuBars bars(run);
  for (const Gpu* gpu : shown) bars.add(*gpu);
  return std::move(bars).finish(std::move(caption));
}

}  // namespace mpiwhy::pictures
