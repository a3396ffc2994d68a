#pragma once

#include <algorithm>

#include "analyzer/model/cause.hpp"

namespace mpiwhy {

// Why a cause is there. A name whose words differ between two causes has an entry for each.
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
  node_contention,
  launcher,
  small_requests,
  page_faults,
  system_calls,
  cached_file_io,
  hyper_threads,
  uneven_page_faults,
  uneven_system_calls,
  uneven_file_io,
  uneven_hyper_threads,
  idle_cores,
  serial_section,
  slower_code,
  slow_link,
  congestion,
  tcp_fallback,
  slow_collective,
  slow_local_collective,
  moving_imbalance,
  pipeline,
  noise,
  datatype,
  matching,
  root_bottleneck,
  no_progress,
  many_calls,
  flushes,
  serial_stage,
  taking_turns,
  pickling,
  allocation,
};

struct ReasonRow {
  Reason reason;
  std::string_view name;    // in JSON and CSV
  std::string_view label;   // in a finding's title
  std::string_view phrase;  // in a sentence
};

inline constexpr auto all_reasons = std::to_array<ReasonRow>({
    {Reason::mpi_init, "mpi_init", "MPI_Init", "MPI_Init"},
    {Reason::late_rank, "late_rank", "late rank", "a rank that started late"},
    {Reason::before_init, "before_init", "before MPI_Init", "the time before MPI_Init"},
    {Reason::shared_core, "shared_core", "shared core", "ranks bound to the same core"},
    {Reason::oversubscribed, "oversubscribed", "oversubscribed", "more ranks than CPUs"},
    {Reason::threads, "threads", "threads", "more threads than CPUs"},
    {Reason::quota, "quota", "quota", "a CPU quota"},
    {Reason::other_process, "other_process", "other process", "other work on the same CPUs"},
    {Reason::file_io, "file_io", "file I/O", "file I/O outside MPI"},
    {Reason::sleep, "sleep", "sleep", "sleeping outside MPI"},
    {Reason::latency, "latency", "latency", "the network's latency"},
    {Reason::bandwidth, "bandwidth", "bandwidth", "the network's bandwidth"},
    {Reason::small_messages, "small_messages", "small messages", "many small messages"},
    {Reason::volume, "volume", "volume", "copying data between ranks"},
    {Reason::tcp_within_host, "tcp_within_host", "TCP within a host", "TCP within a host"},
    {Reason::work, "work", "work", "uneven work"},
    {Reason::slow_host, "slow_host", "slow host", "a slow host"},
    {Reason::replicated_work, "replicated_work", "replicated work", "work that does not divide"},
    {Reason::node_contention, "node_contention", "node contention", "cores that slow down as a host fills"},
    {Reason::launcher, "launcher", "launcher", "the launcher"},
    {Reason::small_requests, "small_requests", "small requests", "many small reads and writes"},
    {Reason::page_faults, "page_faults", "page faults", "page faults"},
    {Reason::system_calls, "system_calls", "system calls", "system calls"},
    {Reason::cached_file_io, "file_io", "file I/O", "reading and writing files"},
    {Reason::hyper_threads, "hyper_threads", "hyper-threads", "ranks that share a physical core"},
    {Reason::uneven_page_faults, "page_faults", "page faults", "page faults on some ranks"},
    {Reason::uneven_system_calls, "system_calls", "system calls", "system calls on some ranks"},
    {Reason::uneven_file_io, "file_io", "file I/O", "reading and writing files on some ranks"},
    {Reason::uneven_hyper_threads, "hyper_threads", "hyper-threads", "some ranks that share a physical core"},
    {Reason::idle_cores, "idle_cores", "idle cores", "cores left idle"},
    {Reason::serial_section, "serial_section", "serial section", "work that only one thread does"},
    {Reason::slower_code, "slower_code", "slower code", "functions that take longer"},
    {Reason::slow_link, "slow_link", "slow link", "a host's slow link"},
    {Reason::congestion, "congestion", "congestion", "a part of the network that the hosts share"},
    {Reason::tcp_fallback, "tcp_fallback", "TCP beside a faster network", "TCP in place of the fast network"},
    {Reason::slow_collective, "slow_collective", "slow collective",
     "a collective that is far slower than the network"},
    {Reason::slow_local_collective, "slow_collective", "slow collective",
     "a collective that is far slower than memory"},
    {Reason::moving_imbalance, "moving_imbalance", "moving imbalance",
     "uneven work that moves between ranks"},
    {Reason::pipeline, "pipeline", "pipeline", "ranks that wait for each other's results"},
    {Reason::noise, "noise", "noise", "brief delays on random ranks"},
    {Reason::datatype, "datatype", "datatype", "packing a scattered datatype"},
    {Reason::matching, "matching", "matching", "searching long queues of messages"},
    {Reason::root_bottleneck, "root_bottleneck", "one rank moves all the data",
     "one rank that moves nearly all the data"},
    {Reason::no_progress, "no_progress", "no progress",
     "transfers that stand still while a partner is outside MPI"},
    {Reason::many_calls, "many_calls", "many calls", "an MPI call for each item"},
    {Reason::flushes, "flushes", "flushes", "flushing or reopening files"},
    {Reason::serial_stage, "serial_stage", "serial stage", "one rank that works while all others wait"},
    {Reason::taking_turns, "taking_turns", "taking turns", "ranks that work one after another"},
    {Reason::pickling, "pickling", "pickling", "pickling objects"},
    {Reason::allocation, "allocation", "allocation", "allocating and growing memory"},
});

constexpr const ReasonRow& row_of(Reason reason) { return all_reasons.at(static_cast<std::size_t>(reason)); }
static_assert(std::ranges::all_of(all_reasons,
                                  [](const ReasonRow& row) { return &row_of(row.reason) == &row; }));

}  // namespace mpiwhy
