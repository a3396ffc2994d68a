#pragma once

// A rule is given the seconds of its cause that earlier rules have left, and explains as many of them as its
// evidence covers. It gives each reason once at most; of two with equal seconds, the first leads.

#include "analyzer/model/concerned.hpp"
#include "analyzer/model/explanation.hpp"

namespace mpiwhy::rules {

using Rule = Explanations(const Run& run, double unexplained);

Rule startup, shutdown, cpu_contention, sleep, flushing_sleep, flushing_calls, small_requests, file_datatype,
    other_file_calls, network, local_communication, pauses, no_progress, tasks_in_turns, overhead_in_turns,
    one_at_a_time, turns, overhead_on_busiest_rank, serial_stage, uneven_computing, overhead_everywhere,
    idle_cores, serial_section, hyper_threads, memory_limits, gpu_idle, gpu_copies, gpu_shared,
    uneven_gpu_copies, uneven_gpu_sharing, turns_on_gpus;

// In their order. The last rule of a cause takes what is left, but computing is lost only as far as a rule
// shows it.
inline constexpr auto all_rules = std::to_array<std::pair<Cause, Rule*>>({
    {Cause::startup, startup},
    {Cause::shutdown, shutdown},
    {Cause::cpu_contention, cpu_contention},
    {Cause::blocked, flushing_sleep},
    {Cause::blocked, sleep},
    {Cause::mpi_io, flushing_calls},
    {Cause::mpi_io, small_requests},
    {Cause::mpi_io, file_datatype},
    {Cause::mpi_io, other_file_calls},
    {Cause::network, network},
    {Cause::local_communication, local_communication},
    {Cause::untraced, pauses},
    {Cause::serialization, no_progress},
    {Cause::serialization, tasks_in_turns},
    {Cause::serialization, overhead_in_turns},
    {Cause::serialization, turns_on_gpus},
    {Cause::serialization, one_at_a_time},
    {Cause::serialization, turns},
    {Cause::imbalance, overhead_on_busiest_rank},
    {Cause::imbalance, uneven_gpu_copies},
    {Cause::imbalance, uneven_gpu_sharing},
    {Cause::imbalance, serial_stage},
    {Cause::imbalance, uneven_computing},
    {Cause::compute, overhead_everywhere},
    {Cause::compute, serial_section},
    {Cause::compute, idle_cores},
    {Cause::compute, gpu_idle},
    {Cause::compute, gpu_copies},
    {Cause::compute, gpu_shared},
    {Cause::compute, hyper_threads},
    {Cause::compute, memory_limits},
});

// Ranks with equal work differ by up to a tenth, in computing time.
inline constexpr double like_ranks_differ_by = 0.1;

// Those that share a physical core while another of their host has no rank.
std::vector<Rank> ranks_on_hyper_threads(const Run& run);

}  // namespace mpiwhy::rules
