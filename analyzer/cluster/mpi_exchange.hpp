#pragma once

#include "analyzer/exchange/exchange.hpp"

namespace mpiwhy {

// The workers are the ranks of MPI_COMM_WORLD. MPI is initialized while this exists.
class MpiExchange final : public Exchange {
 public:
  MpiExchange();
  MpiExchange(const MpiExchange&) = delete;
  MpiExchange& operator=(const MpiExchange&) = delete;
  ~MpiExchange() override;

  Worker self() const override { return self_; }
  Worker workers() const override { return workers_; }
  Bytes all_to_all(std::vector<Bytes> outgoing) override;

  // For an error that the other workers do not know of.
  [[noreturn]] static void abort(int status);

 private:
  int self_ = 0;
  int workers_ = 1;
};

}  // namespace mpiwhy
