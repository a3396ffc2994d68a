#include "analyzer/excerpt/passes.hpp"

namespace mpiwhy {
namespace {

using excerpt::broadcast;

excerpt::Rows shared(const Block& block, std::span<const Excerpt::Row> rows) {
  excerpt::Rows own{std::vector<std::uint32_t>(block.job.ranks.size())};
  for (const Excerpt::Row& row : rows) {
    for (const Rank rank : row.ranks) own.row_of[rank] = own.typical.size();
    own.typical.push_back(row.typical);
  }
  return {broadcast(block.exchange, own.row_of), broadcast(block.exchange, own.typical)};
}

std::vector<Focus> shared(Exchange& exchange, std::span<const Focus> foci) {
  std::vector<Focus> all(broadcast(exchange, std::vector{foci.size()})[0]);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Focus& own = i < foci.size() ? foci[i] : all[i];
    all[i] = {broadcast(exchange, std::vector{own.cause})[0], broadcast(exchange, std::vector{own.when})[0],
              broadcast(exchange, own.ranks), broadcast(exchange, own.paths)};
  }
  return all;
}

}  // namespace

Excerpt excerpt_of(const Graph& graph, const Run& run, std::span<const Focus> foci) {
  const Block& block = graph.block;
  const Interval whole{run.start, run.start + run.wall};
  Excerpt result;
  if (block.exchange.self() == 0) result.rows = excerpt::rows_of(run, foci);
  if (block.has_gaps()) result.windows = block.windows->kept();
  const excerpt::Rows rows = shared(block, result.rows);
  excerpt::add_overview(result, block, rows, whole);

  std::vector wanted =
      broadcast(block.exchange, std::vector{excerpt::typical_step(block, run.course.step, whole)});
  for (const Focus& focus : shared(block.exchange, foci))
    wanted.push_back(excerpt::worst_stretch(block, focus, wanted[0].subject.length()));
  const excerpt::Choice choice = excerpt::choose_calls(block, rows, whole, wanted);
  result.typical = choice.stretches[0];
  result.worst.assign(choice.stretches.begin() + 1, choice.stretches.end());
  excerpt::add_calls(result, graph, choice, whole);
  excerpt::add_gpu_loads(result, block, rows, whole);
  return result;
}

}  // namespace mpiwhy
