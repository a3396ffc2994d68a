#include "analyzer/advice/placement.hpp"

#ifdef MPIWHY_HAS_METIS

#include <metis.h>

#include <cmath>
#include <map>

namespace mpiwhy {
namespace {

// Undirected, in METIS's layout.
struct WeightedGraph {
  std::vector<idx_t> starts{0}, neighbours, weights;
};

WeightedGraph graph_of(std::span<const Edge> edges, std::size_t ranks) {
  // METIS adds weights up in 32 bits.
  constexpr double total_weight = 1 << 28;
  std::vector<std::map<Rank, double>> bytes(ranks);
  double total = 1;
  for (const Edge& edge : edges) {
    if (edge.from == edge.to) continue;
    bytes[edge.from][edge.to] = bytes[edge.to][edge.from] += static_cast<double>(edge.bytes);
    total += static_cast<double>(edge.bytes);
  }
  WeightedGraph graph;
  for (const auto& row : bytes) {
    for (const auto& [peer, weight] : row) {
      graph.neighbours.push_back(peer);
      graph.weights.push_back(1 + std::lround(weight / total * total_weight));
    }
    graph.starts.push_back(graph.neighbours.size());
  }
  return graph;
}

// METIS only comes close to the sizes. The loosest ranks of a full part go where they have the most to talk
// to.
void enforce_sizes(const WeightedGraph& graph, std::vector<std::int64_t> room, Placement& parts) {
  const auto ties_of = [&](Rank rank) {
    std::map<std::uint32_t, std::int64_t> ties;
    for (idx_t i = graph.starts[rank]; i < graph.starts[rank + 1]; ++i)
      ties[parts[graph.neighbours[i]]] += graph.weights[i];
    return ties;
  };
  std::vector<std::pair<std::int64_t, Rank>> loosest_first;
  for (const auto part : parts) --room[part];
  for (Rank rank = 0; rank < parts.size(); ++rank) {
    if (room[parts[rank]] < 0) loosest_first.emplace_back(ties_of(rank)[parts[rank]], rank);
  }
  std::ranges::sort(loosest_first);
  std::uint32_t first_with_room = 0;
  for (const auto& [hold, rank] : loosest_first) {
    if (room[parts[rank]] >= 0) continue;
    while (room[first_with_room] <= 0) ++first_with_room;
    std::pair<std::int64_t, std::uint32_t> target{0, first_with_room};
    for (const auto& [part, tie] : ties_of(rank)) {
      if (room[part] > 0) target = std::max(target, {tie, part});
    }
    ++room[parts[rank]];
    --room[target.second];
    parts[rank] = target.second;
  }
}

}  // namespace

std::optional<Placement> partition(std::span<const Edge> edges, const Placement& present) {
  // A denser graph has no locality to find.
  constexpr std::size_t most_edges = 4'000'000;
  idx_t ranks = present.size();
  idx_t hosts = std::ranges::max(present) + 1;
  if (edges.size() > most_edges || hosts >= ranks) return std::nullopt;
  std::vector<std::int64_t> sizes(hosts);
  for (const auto host : present) ++sizes[host];
  std::vector<real_t> shares(hosts);
  std::ranges::transform(sizes, shares.begin(),
                         [&](std::int64_t size) { return static_cast<real_t>(size) / ranks; });

  WeightedGraph graph = graph_of(edges, present.size());
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_SEED] = 1;
  options[METIS_OPTION_NCUTS] = 4;
  idx_t constraints = 1;
  idx_t cut = 0;
  std::vector<idx_t> found(ranks);
  if (METIS_PartGraphRecursive(&ranks, &constraints, graph.starts.data(), graph.neighbours.data(), nullptr,
                               nullptr, graph.weights.data(), &hosts, shares.data(), nullptr, options.data(),
                               &cut, found.data()) != METIS_OK) {
    return std::nullopt;
  }
  Placement parts(found.begin(), found.end());
  enforce_sizes(graph, sizes, parts);
  return parts;
}

}  // namespace mpiwhy

#else

std::optional<mpiwhy::Placement> mpiwhy::partition(std::span<const Edge>, const Placement&) {
  return std::nullopt;
}

#endif
