#pragma once

// How a worker's block of ranks reaches the other blocks. Every worker makes the same calls in the same
// order.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "analyzer/timelines/memory.hpp"

namespace mpiwhy {

using Worker = std::uint32_t;

class Exchange {
 public:
  using Bytes = std::span<const std::byte>;
  using Allocate = std::function<std::byte*(std::size_t bytes)>;

  virtual ~Exchange() = default;
  virtual Worker self() const = 0;
  virtual Worker workers() const = 0;
  // Sends outgoing[w] to worker w. Puts what came, in the order of the senders, where `allocate` says.
  virtual void all_to_all(std::span<const Bytes> outgoing, const Allocate& allocate) = 0;
};

// One worker that holds every rank; its passes run on threads.
class SoleWorker final : public Exchange {
 public:
  Worker self() const override { return 0; }
  Worker workers() const override { return 1; }
  void all_to_all(std::span<const Bytes> outgoing, const Allocate& allocate) override {
    std::ranges::copy(outgoing[0], allocate(outgoing[0].size()));
  }
};

// Records by the worker they are for.
template <typename Record>
using Outbox = std::vector<std::vector<Record>>;

template <typename Record>
std::vector<Record> deliver(Exchange& exchange, Outbox<Record> outbox) {
  static_assert(std::is_trivially_copyable_v<Record>);
  if (exchange.workers() == 1) return std::move(outbox[0]);
  std::vector<Exchange::Bytes> outgoing;
  outgoing.reserve(outbox.size());
  for (const auto& records : outbox) outgoing.push_back(std::as_bytes(std::span(records)));
  std::vector<Record> records;
  exchange.all_to_all(outgoing, [&](std::size_t bytes) {
    records = std::vector<Record>(bytes / sizeof(Record));
    return reinterpret_cast<std::byte*>(records.data());
  });
  return records;
}

// All workers' records on worker 0; nothing on the others.
template <typename Record>
std::vector<Record> gather(Exchange& exchange, std::vector<Record> records) {
  Outbox<Record> outbox(exchange.workers());
  outbox[0] = std::move(records);
  return deliver(exchange, std::move(outbox));
}

template <typename Record>
std::vector<Record> all_gather(Exchange& exchange, const std::vector<Record>& records) {
  return deliver(exchange, Outbox<Record>(exchange.workers(), records));
}

template <typename Value, typename Combine>
Value all_reduce(Exchange& exchange, const Value& own, const Combine& combine) {
  const std::vector<Value> values = all_gather(exchange, std::vector{own});
  Value result = values[0];
  for (std::size_t i = 1; i < values.size(); ++i) result = combine(result, values[i]);
  return result;
}

// Element by element. Every worker brings as many values.
template <typename Value, typename Combine>
std::vector<Value> all_reduce_each(Exchange& exchange, const std::vector<Value>& own,
                                   const Combine& combine) {
  std::vector<Value> values = all_gather(exchange, own);
  for (std::size_t i = own.size(); i < values.size(); ++i)
    values[i % own.size()] = combine(values[i % own.size()], values[i]);
  values.resize(own.size());
  return values;
}

// An error that every worker has thrown.
class SharedError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Runs `work`. If it throws on any worker, all throw the first such error, so that none is left waiting.
inline void all_or_none(Exchange& exchange, const std::function<void()>& work) {
  if (exchange.workers() == 1) return work();
  std::vector<char> error;
  try {
    work();
  } catch (const std::exception& failure) {
    const std::string message = message_of(failure);
    error.assign(message.c_str(), message.c_str() + message.size() + 1);
  }
  const std::vector<char> errors = all_gather(exchange, error);
  if (!errors.empty()) throw SharedError(errors.data());
}

}  // namespace mpiwhy
