#include <cmath>
#include <map>
#include <set>

#include "analyzer/excerpt/passes.hpp"

namespace mpiwhy::excerpt {
namespace {

constexpr std::size_t most_cells = 24'000, most_columns = 4000, most_gpu_loads = 24'000;

void add_spell(std::span<Excerpt::Cell> row, Time start, Time width, const Spell& spell, bool is_critical,
               std::optional<Site> site) {
  for (auto column = std::max<Time::rep>((spell.when.begin - start) / width, 0);
       column < std::ssize(row) && start + column * width < spell.when.end; ++column) {
    const Interval slice{start + column * width, start + (column + 1) * width};
    const Time time = spell.time_within(slice);
    Excerpt::Cell& cell = row[column];
    time_in(cell.times, spell.state) += time;
    if (is_critical) cell.critical += time;
    if (site) cell.longest = std::max(cell.longest, {spell.when.overlap(slice), *site});
  }
}

struct NumberedCell {
  std::size_t index = 0;
  Excerpt::Cell cell;
};

void add_cell(Excerpt::Cell& sum, const Excerpt::Cell& part) {
  std::ranges::transform(sum.times, part.times, sum.times.begin(), std::plus());
  sum.critical += part.critical;
  sum.longest = std::max(sum.longest, part.longest);
}

void add_loads(std::vector<Excerpt::GpuLoad>& loads, const Timeline& timeline,
               const std::set<Time>& borders) {
  for (auto from = borders.begin(), to = std::next(from); to != borders.end(); from = to++) {
    std::optional<Time> busiest;
    for (const DeviceTimes& device : timeline.devices.each) {
      if (device.kernels) busiest = std::max(busiest.value_or(Time{}), device.kernels->within({*from, *to}));
    }
    if (!busiest) return;
    const auto percent = static_cast<int>(std::lround(100 * part_of(*busiest, *to - *from)));
    if (!loads.empty() && loads.back().rank == timeline.rank() && loads.back().percent == percent)
      loads.back().when.end = *to;
    else
      loads.push_back({timeline.rank(), {*from, *to}, percent});
  }
}

}  // namespace

void add_overview(Excerpt& excerpt, const Block& block, const Rows& rows, Interval whole) {
  const std::size_t columns = excerpt.columns = std::min(most_cells / rows.typical.size(), most_columns);
  const Time width = excerpt.column_width = whole.length() / static_cast<Time::rep>(columns) + Time(1);
  std::map<std::uint32_t, std::vector<Excerpt::Cell>> own;
  std::vector<std::uint64_t> costs(columns);
  for (const Timeline& timeline : block.timelines) {
    if (timeline.threads.empty()) continue;
    const std::span row(own.try_emplace(rows.row_of[timeline.rank()], columns).first->second);
    const std::vector<CriticalMark>& marks = timeline.critical_calls;
    for_each_spell(timeline, {0, timeline.threads[0].first, timeline.threads[0].end},
                   [&](const Spell& spell) {
                     using enum Spell::Part;
                     const bool is_critical = (spell.part == gap && marks[spell.call].gap) ||
                                              (spell.part == transfer && marks[spell.call].transfer);
                     const bool in_call = spell.part == wait || spell.part == transfer;
                     add_spell(row, whole.begin, width, spell, is_critical,
                               in_call ? std::optional(timeline.calls[spell.call].site()) : std::nullopt);
                   });
    for (Time::rep i = 0; i < std::ssize(costs) && rows.is_typical(timeline.rank()); ++i)
      costs[i] += cost_of(timeline, {whole.begin + i * width, whole.begin + (i + 1) * width});
  }
  excerpt.costs = all_reduce_each(block.exchange, costs, std::plus());
  std::vector<NumberedCell> cells;
  for (const auto& [row, of_row] : own) {
    for (std::size_t i = 0; i < columns; ++i) cells.push_back({row * columns + i, of_row[i]});
  }
  excerpt.cells.resize(rows.typical.size() * columns);
  for (const auto& [index, cell] : gather(block.exchange, std::move(cells)))
    add_cell(excerpt.cells[index], cell);
}

void add_gpu_loads(Excerpt& excerpt, const Block& block, const Rows& rows, Interval whole) {
  if (!block.job.uses_gpus) return;
  std::vector<Interval> sliced{whole, excerpt.typical.when};
  for (const Excerpt::Stretch& stretch : excerpt.worst) sliced.push_back(stretch.when);
  const auto slices =
      static_cast<int>(std::min(most_gpu_loads / rows.typical.size() / sliced.size(), most_columns));
  std::set<Time> borders;
  for (const Interval& interval : sliced) {
    for (int i = 0; i <= slices; ++i)
      borders.insert(interval.begin + scaled(interval.length(), static_cast<double>(i) / slices));
  }
  std::vector<Excerpt::GpuLoad> loads;
  for (const Timeline& timeline : block.timelines) {
    if (rows.is_typical(timeline.rank())) add_loads(loads, timeline, borders);
  }
  excerpt.gpu_loads = gather(block.exchange, std::move(loads));
}

}  // namespace mpiwhy::excerpt
