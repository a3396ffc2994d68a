#pragma once

#include <mpi.h>

#include <algorithm>
#include <numeric>

#include "analyzer/timelines/exchange.hpp"

namespace mpiwhy {

// The workers are the ranks of MPI_COMM_WORLD. MPI is initialized while this exists.
class MpiExchange final : public Exchange {
 public:
  MpiExchange() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &self_);
    MPI_Comm_size(MPI_COMM_WORLD, &workers_);
  }

  MpiExchange(const MpiExchange&) = delete;
  MpiExchange& operator=(const MpiExchange&) = delete;

  ~MpiExchange() override { MPI_Finalize(); }

  Worker self() const override { return self_; }
  Worker workers() const override { return workers_; }

  void all_to_all(std::span<const Bytes> outgoing, const Allocate& allocate) override {
    std::vector<std::uint64_t> sending(workers_);
    std::vector<std::uint64_t> receiving(workers_);
    std::ranges::transform(outgoing, sending.begin(), &Bytes::size);
    MPI_Alltoall(sending.data(), 1, MPI_UINT64_T, receiving.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);

    // MPI_Alltoallv counts in int, so large parts go as messages, in pieces.
    constexpr std::uint64_t piece = 1U << 30U;
    std::vector<MPI_Request> requests;
    const auto post = [&](auto start, auto* data, std::uint64_t size, int worker) {
      for (std::uint64_t done = 0; done < size; done += piece) {
        start(data + done, static_cast<int>(std::min(piece, size - done)), MPI_BYTE, worker, 0,
              MPI_COMM_WORLD, &requests.emplace_back());
      }
    };
    std::byte* next = allocate(std::reduce(receiving.begin(), receiving.end()));
    for (int worker = 0; worker < workers_; next += receiving[worker++])
      post(MPI_Irecv, next, receiving[worker], worker);
    for (int worker = 0; worker < workers_; ++worker)
      post(MPI_Isend, outgoing[worker].data(), sending[worker], worker);
    for (MPI_Request& request : requests) MPI_Wait(&request, MPI_STATUS_IGNORE);
  }

  // For an error that the other workers do not know of.
  [[noreturn]] static void abort(int status) {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  int self_ = 0;
  int workers_ = 1;
};

}  // namespace mpiwhy
