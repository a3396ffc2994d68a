#include "formats/tables/columns.hpp"

namespace mpiwhy::formats::tables {
namespace {

Layout layout_of(const Grid& grid, const Record& row, const LayoutColumns& columns, bool threads_by_cores) {
  std::map<Role, std::uint64_t> given;
  for (const auto& [role, column] : columns) {
    const auto count = count_in(row.field(column));
    if (!count)
      grid.refuse(row.line, "'{:.60}' in column {} ('{}') is not a whole number from 1", row.field(column),
                  column + 1, grid.names[column]);
    given[role] = *count;
  }
  if (threads_by_cores)
    given[Role::threads] = std::max<std::uint64_t>(given[Role::cores] / given[Role::ranks], 1);
  // 0 stands for a count that the table does not give.
  const std::uint64_t threads = std::max<std::uint64_t>(given[Role::threads], 1);
  const auto per_thread = [&](std::uint64_t cores) {
    return cores == 0 ? 0 : std::max<std::uint64_t>(cores / threads, 1);
  };
  const std::uint64_t per_node = given[Role::ranks_per_node] != 0 ? given[Role::ranks_per_node]
                                                                  : per_thread(given[Role::cores_per_node]);
  std::uint64_t hosts = given[Role::nodes], ranks = given[Role::ranks], cores = given[Role::cores];
  if (ranks == 0 && given[Role::ranks_per_node] != 0) ranks = hosts * per_node;
  if (ranks == 0) ranks = cores != 0 ? per_thread(cores) : hosts * per_node;
  if (ranks == 0 && hosts == 0)
    ranks = std::max<std::uint64_t>(per_node, 1);
  else if (hosts == 0 && per_node != 0)
    hosts = (ranks + per_node - 1) / per_node;
  const auto known = [&](double count) {
    if (count > INT32_MAX) grid.refuse(row.line, "this run has more than 2^31 cores");
    return count == 0 ? std::nullopt : std::optional(static_cast<std::uint32_t>(count));
  };
  return {known(ranks), known(hosts), known(given[Role::threads]),
          known(static_cast<double>(ranks) * static_cast<double>(threads))};
}

}  // namespace

std::vector<Layout> layouts_of(const Grid& grid, const LayoutColumns& columns) {
  // Beside the ranks, cores may just be the allocation. They count threads if they vary for the same ranks.
  const auto at = [&](Role role) { return columns.contains(role) ? columns.at(role) : SIZE_MAX; };
  const bool threads_by_cores = columns.contains(Role::ranks) && !columns.contains(Role::threads) &&
                                !follows_from(grid, {at(Role::nodes), at(Role::ranks)}, at(Role::cores));
  std::vector<Layout> layouts;
  layouts.reserve(grid.rows.size());
  for (const Record& row : grid.rows) layouts.push_back(layout_of(grid, row, columns, threads_by_cores));
  return layouts;
}

}  // namespace mpiwhy::formats::tables
