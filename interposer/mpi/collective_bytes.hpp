#pragma once

// What a rank sends and receives in each collective, as Score-P counts it: a rank's share for itself is
// counted unless it stays in place. Arguments that MPI ignores on this rank may be garbage, and are never
// read.

#include "interposer/mpi/library.hpp"

namespace mpiwhy::interposer {

// One side of a collective: a count and a type for each peer, either of which may be the same for all.
class Blocks {
 public:
  Blocks(MPI_Count count, MPI_Datatype type) : count_(count), type_(type) {}
  Blocks(const int* counts, MPI_Datatype type) : counts_(counts), type_(type) {}
  Blocks(const MPI_Count* counts, MPI_Datatype type) : large_counts_(counts), type_(type) {}
  Blocks(const int* counts, const MPI_Datatype* types) : counts_(counts), types_(types) {}
  Blocks(const MPI_Count* counts, const MPI_Datatype* types) : large_counts_(counts), types_(types) {}

  std::uint64_t of(int peer) const { return bytes_in(count_of(peer), types_ ? types_[peer] : type_); }
  std::uint64_t of_all(int peers) const;

 private:
  MPI_Count count_of(int peer) const {
    return counts_ ? counts_[peer] : large_counts_ ? large_counts_[peer] : count_;
  }

  MPI_Count count_ = 0;
  const int* counts_ = nullptr;
  const MPI_Count* large_counts_ = nullptr;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  const MPI_Datatype* types_ = nullptr;
};

enum class Pattern : std::uint8_t {
  barrier,
  one_to_all,
  all_to_one,
  gather_to_all,  // the same block goes to every peer
  all_to_all,
  reduce_scatter,
  scan,
  exclusive_scan,
  neighbours,
};

struct Exchange {
  journal::Operation operation;
  Pattern pattern;
  MPI_Comm comm;
  Blocks out{MPI_Count{0}, MPI_DATATYPE_NULL};
  Blocks in{MPI_Count{0}, MPI_DATATYPE_NULL};
  const void* own_buffer = nullptr;  // the one that may be MPI_IN_PLACE
  int root = 0;
};

journal::Collective describe(const Exchange& exchange);

// The peers that get a notable part of what an all-to-all or a neighbourhood collective sends.
class MainPeers {
 public:
  // Most calls are left out of the sample, and then there are none.
  MainPeers(const Exchange& exchange, std::uint64_t sent);
  std::string_view as_bytes() const { return bytes_of(peers_.data(), count_); }

 private:
  static constexpr std::size_t most = 64;
  static constexpr int most_neighbours = 128;

  void add(int peer, std::uint64_t bytes);
  void add_neighbours(const Exchange& exchange);

  std::array<journal::PeerBytes, most + 1> peers_;
  std::array<int, most_neighbours> sources_, destinations_, weights_;  // here, to be off the stack
  std::size_t count_ = 0;
  std::uint64_t sent_, unlisted_, weight_ = 1;
};

MPIWHY_HOT void add_collective(Call& call, const Exchange& exchange) {
  if (!call || !mpi.running || exchange.comm == MPI_COMM_NULL || exchange.comm == MPI_Comm{}) return;
  const journal::Collective item = describe(exchange);
  const bool is_uneven = exchange.pattern == Pattern::neighbours ||
                         exchange.operation == journal::Operation::alltoallv ||
                         exchange.operation == journal::Operation::alltoallw;
  if (is_uneven && item.sent > 0)
    call.add(Kind::collective, exchange.operation, item,
             (new (call.scratch_for<MainPeers>()) MainPeers(exchange, item.sent))->as_bytes());
  else
    call.add(Kind::collective, exchange.operation, item);
  call.count_bytes(item.sent, item.received);
}

}  // namespace mpiwhy::interposer
