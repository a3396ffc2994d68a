#pragma once

#include <fmt/format.h>

#include "analyzer/rules/losses.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::rules {

// The ranks whose hosts share one kernel, and so its CPUs.
struct Machine {
  std::vector<Rank> ranks;
  std::map<std::vector<std::uint32_t>, std::vector<const RankFigures*>> by_binding;
};

// The ranks that compete with one that waited for a CPU.
struct Crowd {
  const Run& run;
  const RankFigures& victim;
  const Machine& machine;
  std::vector<std::uint32_t> cpus;  // the most crowded binding that the victim overlaps
  std::vector<Rank> confined;       // to those CPUs
  std::size_t threads = 0;          // of the confined ranks

  const Process& process() const { return run.job->ranks[victim.rank]; }
  const Host& host() const { return run.job->host_of(victim.rank); }
  // Hosts on one machine may each have a cpuset of their own.
  std::optional<std::uint32_t> usable_cpus() const {
    return is_one_host() ? host().cpus_for_job() : host().cpus;
  }
  bool is_one_host() const {
    return std::ranges::all_of(machine.ranks, [&](Rank rank) { return &run.job->host_of(rank) == &host(); });
  }
  bool was_bound_again() const {
    return process().binding_at_init && process().binding_at_init != process().binding;
  }
  std::string where() const {
    return fmt::format("CPU{} {} of {}", cpus.size() == 1 ? "" : "s", words::ranges(cpus), host().name);
  }
};

// Sets the advice and the fix for the explanation's reason.
void advise(const Crowd& crowd, Explanation& found);

}  // namespace mpiwhy::rules
