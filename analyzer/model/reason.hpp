#pragma once

#include <algorithm>

#include "analyzer/model/cause.hpp"

namespace mpiwhy {

// Why a cause is there. A name that serves two causes has an entry for each.
enum class Reason {
  mpi_init,
  late_rank,
  before_init,
  shared_core,
  oversubscribed,
  threads,
  quota,
  other_process,
  file_io,
  sleep,
  latency,
  bandwidth,
  small_messages,
  volume,
  tcp_within_host,
  work,
  slow_host,
  replicated_work,
  node_contention
};

struct ReasonRow {
  Reason reason;
  Cause cause;
  std::string_view name;    // in JSON and CSV
  std::string_view label;   // in a finding's title
  std::string_view phrase;  // in a sentence
};

inline constexpr auto all_reasons = std::to_array<ReasonRow>({
    {Reason::mpi_init, Cause::startup, "mpi_init", "MPI_Init", "MPI_Init"},
    {Reason::late_rank, Cause::startup, "late_rank", "late rank", "a rank that started late"},
    {Reason::before_init, Cause::startup, "before_init", "before MPI_Init", "the time before MPI_Init"},
    {Reason::shared_core, Cause::cpu_contention, "shared_core", "shared core",
     "ranks bound to the same core"},
    {Reason::oversubscribed, Cause::cpu_contention, "oversubscribed", "oversubscribed",
     "more ranks than CPUs"},
    {Reason::threads, Cause::cpu_contention, "threads", "threads", "more threads than CPUs"},
    {Reason::quota, Cause::cpu_contention, "quota", "quota", "a CPU quota"},
    {Reason::other_process, Cause::cpu_contention, "other_process", "other process",
     "other work on the same CPUs"},
    {Reason::file_io, Cause::blocked, "file_io", "file I/O", "file I/O outside MPI"},
    {Reason::sleep, Cause::blocked, "sleep", "sleep", "sleeping outside MPI"},
    {Reason::latency, Cause::network, "latency", "latency", "the network's latency"},
    {Reason::bandwidth, Cause::network, "bandwidth", "bandwidth", "the network's bandwidth"},
    {Reason::small_messages, Cause::local_communication, "small_messages", "small messages",
     "many small messages"},
    {Reason::volume, Cause::local_communication, "volume", "volume", "copying data between ranks"},
    {Reason::tcp_within_host, Cause::local_communication, "tcp_within_host", "TCP within a host",
     "TCP within a host"},
    {Reason::work, Cause::imbalance, "work", "work", "uneven work"},
    {Reason::slow_host, Cause::imbalance, "slow_host", "slow host", "a slow host"},
    {Reason::replicated_work, Cause::compute, "replicated_work", "replicated work",
     "work that does not divide"},
    {Reason::node_contention, Cause::compute, "node_contention", "node contention",
     "cores that slow down as a host fills"},
});

constexpr const ReasonRow& row_of(Reason reason) { return all_reasons.at(static_cast<std::size_t>(reason)); }
static_assert(std::ranges::all_of(all_reasons,
                                  [](const ReasonRow& row) { return &row_of(row.reason) == &row; }));

}  // namespace mpiwhy
