#include "interposer/mpi/collective_bytes.hpp"

#include <bit>

#include "formats/journal/hash.hpp"

namespace mpiwhy::interposer {
namespace {

struct Shape {
  int rank = 0;
  int size = 0;
  int peers = 0;  // the remote group's size, or else the own
  int is_inter = 0;
};

Shape shape_of(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) return {mpi.world_rank, mpi.world_size, mpi.world_size};
  Shape shape;
  mpi.Comm_rank(comm, &shape.rank);
  mpi.Comm_size(comm, &shape.size);
  mpi.Comm_test_inter(comm, &shape.is_inter);
  shape.peers = shape.size;
  if (shape.is_inter) mpi.Comm_remote_size(comm, &shape.peers);
  return shape;
}

// `spread` is the root's blocks for all its peers, and `single` a rank's own block.
void count_rooted(const Exchange& exchange, Shape shape, const Blocks& spread, std::uint64_t& spread_bytes,
                  const Blocks& single, std::uint64_t& single_bytes) {
  if (shape.is_inter) {
    if (exchange.root == MPI_ROOT) spread_bytes = spread.of_all(shape.peers);
    if (exchange.root >= 0) single_bytes = single.of(0);
    return;
  }
  const bool is_root = exchange.root == shape.rank;
  const bool in_place = is_root && exchange.own_buffer == MPI_IN_PLACE;
  if (is_root) spread_bytes = spread.of_all(shape.peers) - (in_place ? spread.of(shape.rank) : 0);
  if (!in_place) single_bytes = single.of(0);
}

void count_neighbours(const Exchange& exchange, Shape shape, journal::Collective& item) {
  int topology = MPI_UNDEFINED;
  int sources = 0;
  int destinations = 0;
  int weighted = 0;
  int dimensions = 0;
  mpi.Topo_test(exchange.comm, &topology);
  if (topology == MPI_DIST_GRAPH)
    mpi.Dist_graph_neighbors_count(exchange.comm, &sources, &destinations, &weighted);
  if (topology == MPI_GRAPH) {
    mpi.Graph_neighbors_count(exchange.comm, shape.rank, &sources);
    destinations = sources;
  }
  item.among_neighbours = 1;
  item.sent = exchange.out.of_all(destinations);
  item.received = exchange.in.of_all(sources);
  if (topology == MPI_CART) mpi.Cartdim_get(exchange.comm, &dimensions);
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    int neighbours[2];
    mpi.Cart_shift(exchange.comm, dimension, 1, &neighbours[0], &neighbours[1]);
    for (int side = 0; side < 2; ++side) {
      if (neighbours[side] == MPI_PROC_NULL) continue;
      item.sent += exchange.out.of(2 * dimension + side);
      item.received += exchange.in.of(2 * dimension + side);
    }
  }
}

void count_exchange(const Exchange& exchange, journal::Collective& item) {
  const Shape shape = shape_of(exchange.comm);
  const Blocks& in = exchange.in;
  const bool in_place = exchange.own_buffer == MPI_IN_PLACE && !shape.is_inter;
  const auto own_share = [&] { return in_place ? in.of(shape.rank) : 0; };
  switch (exchange.pattern) {
    case Pattern::barrier: break;
    case Pattern::one_to_all:
      return count_rooted(exchange, shape, exchange.out, item.sent, in, item.received);
    case Pattern::all_to_one:
      return count_rooted(exchange, shape, in, item.received, exchange.out, item.sent);
    case Pattern::gather_to_all:
      item.sent = in_place ? (shape.peers - 1) * own_share() : exchange.out.of_all(shape.peers);
      item.received = in.of_all(shape.peers) - own_share();
      break;
    case Pattern::all_to_all:
      item.received = in.of_all(shape.peers) - own_share();
      item.sent = in_place ? item.received : exchange.out.of_all(shape.peers);
      break;
    case Pattern::reduce_scatter:
      item.sent = in.of_all(shape.size) - own_share();
      item.received = shape.peers * in.of(shape.rank) - own_share();
      break;
    case Pattern::scan:
      item.sent = in.of_all(shape.size - shape.rank) - own_share();
      item.received = in.of_all(shape.rank + 1) - own_share();
      break;
    case Pattern::exclusive_scan:
      item.sent = in.of_all(shape.size - shape.rank - 1);
      item.received = in.of_all(shape.rank);
      break;
    case Pattern::neighbours: return count_neighbours(exchange, shape, item);
  }
}

std::int32_t journal_root(const Exchange& exchange) {
  if (exchange.pattern != Pattern::one_to_all && exchange.pattern != Pattern::all_to_one)
    return journal::no_root;
  if (exchange.root == MPI_ROOT) return journal::root_is_self;
  return exchange.root >= 0 ? exchange.root : journal::root_in_own_group;
}

}  // namespace

std::uint64_t Blocks::of_all(int peers) const {
  if (!counts_ && !large_counts_) return bytes_in(count_ * peers, type_);
  std::uint64_t sum = 0;
  for (int peer = 0; peer < peers; ++peer) sum += types_ ? of(peer) : count_of(peer);
  return types_ ? sum : bytes_in(static_cast<MPI_Count>(sum), type_);
}

MainPeers::MainPeers(const Exchange& exchange, std::uint64_t sent) : sent_(sent), unlisted_(sent) {
  constexpr std::uint64_t always_listed = 64, one_in = 16;
  static std::atomic<std::uint64_t> calls = 0;
  if (const std::uint64_t call = calls++; call >= always_listed) {
    if (journal::home_place(call, std::countr_zero(one_in)) != 0) return;
    weight_ = one_in;
  }
  if (exchange.pattern == Pattern::neighbours) {
    add_neighbours(exchange);
  } else {
    const Shape shape = shape_of(exchange.comm);
    const bool in_place = exchange.own_buffer == MPI_IN_PLACE && !shape.is_inter;
    for (int peer = 0; peer < shape.peers; ++peer) {
      if (!in_place || peer != shape.rank) add(peer, (in_place ? exchange.in : exchange.out).of(peer));
    }
  }
  if (unlisted_ > 0) peers_[count_++] = {journal::any_source, weight_ * unlisted_};
}

void MainPeers::add(int peer, std::uint64_t bytes) {
  if (peer < 0 || bytes * most < sent_ || bytes > unlisted_) return;
  peers_[count_++] = {peer, weight_ * bytes};
  unlisted_ -= bytes;
}

void MainPeers::add_neighbours(const Exchange& exchange) {
  int topology = MPI_UNDEFINED, in = 0, out = 0, weighted = 0;
  mpi.Topo_test(exchange.comm, &topology);
  if (topology == MPI_CART) {
    mpi.Cartdim_get(exchange.comm, &out);
    out = std::min(2 * out, most_neighbours);
    for (int side = 0; side < out; side += 2)
      mpi.Cart_shift(exchange.comm, side / 2, 1, &destinations_[side], &destinations_[side + 1]);
  } else if (topology == MPI_GRAPH) {
    const int rank = shape_of(exchange.comm).rank;
    mpi.Graph_neighbors_count(exchange.comm, rank, &out);
    if (out > most_neighbours) return;
    mpi.Graph_neighbors(exchange.comm, rank, out, destinations_.data());
  } else if (topology == MPI_DIST_GRAPH) {
    mpi.Dist_graph_neighbors_count(exchange.comm, &in, &out, &weighted);
    if (std::max(in, out) > most_neighbours) return;
    mpi.Dist_graph_neighbors(exchange.comm, in, sources_.data(), weights_.data(), out, destinations_.data(),
                             weights_.data());
  }
  for (int index = 0; index < out; ++index) {
    if (destinations_[index] >= 0) add(destinations_[index], exchange.out.of(index));
  }
}

journal::Collective describe(const Exchange& exchange) {
  journal::Collective item{.communicator = bits(exchange.comm), .root = journal_root(exchange)};
  if (exchange.pattern != Pattern::barrier) count_exchange(exchange, item);
  return item;
}

}  // namespace mpiwhy::interposer
