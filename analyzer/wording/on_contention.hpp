#pragma once

#include "analyzer/advice/remedies.hpp"
#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

// "CPUs 0-1 of node1"
inline std::string cpus_of(const Subject& it, const evidence::Contenders& seen) {
  return fmt::format("CPU{} {} of {}", seen.cpus.size() == 1 ? "" : "s", words::ranges(seen.cpus),
                     it.host_of(seen.rank));
}

// Empty unless ranks on other machines have the same reason.
inline std::string elsewhere_too(const Subject& it, const evidence::Contenders& seen) {
  const auto machine_of = [&](Rank rank) { return it.job.host_of(rank).machine; };
  if (std::ranges::count(it.found.ranks, machine_of(seen.rank), machine_of) == std::ssize(it.found.ranks))
    return "";
  return fmt::format(" In all, {} waited for a CPU.", it.whom());
}

inline std::string on_later_binding(const Subject& it) {
  return it.has_remedy() ? fmt::format("The thread runtime sets that binding: run the job {}.", it.remedy())
                         : "The program sets that binding itself. Look for an option of its own, such as "
                           "`-pin off` in GROMACS.";
}

inline Statement say(const Subject& it, const evidence::Oversubscribed& seen) {
  constexpr const char* heading = "more ranks than CPUs";
  const std::string text =
      fmt::format("{} ran on the {} {} {}{}.{}", words::counted(seen.ranks.size(), "rank"),
                  words::counted(seen.usable_cpus, "CPU"),
                  seen.usable_cpus < it.job.host_of(seen.rank).cpus ? "that the job has on" : "of",
                  it.names(phrases::hosts(it.run, seen.ranks)),
                  seen.is_one_host ? "" : ", which are one machine", elsewhere_too(it, seen));
  if (!it.has_remedy())
    return {heading, text,
            fmt::format("More cores would cure it. On {}, fewer ranks are faster only if they have less "
                        "work in all; `mpiwhy sweep` measures that.",
                        words::counted(seen.cores, "core"))};
  const char* why = it.advises(Action::ranks_per_host) ? "The other hosts have room:"
                    : it.advises(Action::yield)
                        ? "Ranks that wait keep the CPUs busy. Short of more cores,"
                        : "Run no more ranks than there are cores, if they then have the same work in all:";
  return {heading, text, fmt::format("{} try {}.", why, it.remedy())};
}

inline Statement say(const Subject& it, const evidence::SharedCore& seen) {
  constexpr const char* heading = "ranks are bound to the same core";
  std::string text = fmt::format("{} are {} bound to {}.", words::capitalized(words::ranks(seen.confined)),
                                 seen.confined.size() == 2 ? "both" : "all", cpus_of(it, seen));
  text += elsewhere_too(it, seen);
  if (seen.was_bound_again)
    return {heading, text, on_later_binding(it),
            fmt::format("After MPI_Init rank {} could still use CPUs {}; it was bound again later.",
                        seen.rank, it.job.ranks[seen.rank].binding_at_init->text)};
  const auto free = advice::unbound_threads(it.job);
  return {heading, text,
          it.has_remedy()
              ? fmt::format("Try {}, {}.", it.remedy(),
                            free ? spelled(it.run, *free) : "without any `taskset` or list of CPUs")
              : "Bind each rank to a core of its own."};
}

inline Statement say(const Subject& it, const evidence::TooManyThreads& seen) {
  constexpr const char* heading = "more threads than CPUs";
  const std::string text = fmt::format("{} ran {} on {}. OMP_NUM_THREADS was {}.{}",
                                       words::capitalized(words::ranks(seen.confined)),
                                       words::counted(seen.threads, "busy thread"), cpus_of(it, seen),
                                       it.omp_threads(), elsewhere_too(it, seen));
  if (seen.was_bound_again) return {heading, text, on_later_binding(it)};
  if (!it.has_remedy())
    return {heading, text,
            fmt::format("More cores would cure it, {} for each rank. Fewer threads are faster only if they "
                        "have less work in all; `mpiwhy sweep` measures that.",
                        seen.threads_each())};
  return {heading, text,
          fmt::format("{}: try {}.",
                      it.advises(Action::threads)
                          ? "Run no more threads than there are cores, if they then have the same work in all"
                          : "The job has a core for each thread, but does not use them",
                      it.remedy())};
}

inline Statement say(const Subject& it, const evidence::Quota& seen) {
  return {
      "a CPU limit holds the job back",
      fmt::format(
          "The job may use only {1:.3g} of the CPUs of {0}, and was stopped whenever it had used more.{2}",
          it.host_of(seen.rank), seen.allowed_cpus, elsewhere_too(it, seen)),
      fmt::format("Raise the container's or job's CPU limit (`cpu.max`; `docker run --cpus`) to at least {}.",
                  std::max(seen.threads, seen.machine_ranks))};
}

inline std::string who_took_the_cpus(const Subject& it, const evidence::OtherProcess& seen) {
  if (seen.processes.empty())
    return fmt::format("Something outside the job used the time{}.",
                       seen.is_off_run_queue ? ": the virtual machine's host, or a CPU limit" : "");
  const auto& [name, ran] = seen.processes[0];
  return fmt::format("{}, \"{}\" ran there for at least {}; it is not part of the job.",
                     it.run.part_from || it.run.clipped_at ? "Over the whole run" : "Meanwhile",
                     it.name(name), time(ran));
}

inline Statement say(const Subject& it, const evidence::OtherProcess& seen) {
  Statement text{.heading = "other work takes the job's CPUs",
                 .evidence = fmt::format("Rank {} waited for {}. {}{}", seen.rank, cpus_of(it, seen),
                                         who_took_the_cpus(it, seen), elsewhere_too(it, seen)),
                 .more_evidence =
                     fmt::format("This job had only {} there.", words::counted(seen.threads, "busy thread"))};
  for (std::size_t i = 1; i < seen.processes.size(); ++i)
    text.more_evidence += fmt::format(" \"{}\" ran there too, for at least {}.", seen.processes[i].name,
                                      time(seen.processes[i].ran));
  if (it.has_remedy()) {
    text.advice = fmt::format("{} idle meanwhile: try {}.",
                              seen.idle_cpus == 1 ? "Another CPU was" : "Other CPUs were", it.remedy());
  } else if (!seen.processes.empty()) {
    text.advice = fmt::format("Keep that work off the job's CPUs, or ask for {}.", whole_hosts(it.job));
  } else {
    text.advice = fmt::format("Look with `top` on {} during the job, and ask for {}.", it.host_of(seen.rank),
                              whole_hosts(it.job));
    if (seen.confined.size() > 1)
      text.more_advice = fmt::format("If nothing else runs, the kernel kept two ranks on one CPU: try {}.",
                                     spelled(it.run, advice::bind_to_cores(it.job)));
  }
  return text;
}

inline Statement say(const Subject& it, const evidence::UnknownCpuWait& seen) {
  const auto& binding = it.job.ranks[seen.rank].binding;
  const bool may_gain_by_binding =
      !seen.cpus.empty() && binding && it.job.host_of(seen.rank).cores_under(*binding).size() > 1;
  const std::string text =
      fmt::format("Rank {} on {} waited for a CPU. {}{}", seen.rank, it.host_of(seen.rank),
                  seen.cpus.empty() ? "The trace does not hold its binding."
                                    : "The trace shows no other work on its CPUs that explains this, so the "
                                      "job's own ranks or helper threads may have met on one.",
                  elsewhere_too(it, seen));
  return {"ranks wait for a CPU", text,
          !may_gain_by_binding
              ? "Run `top` on that host during the job to see what shares the CPUs."
              : fmt::format("Try {}, and repeat the run.", spelled(it.run, advice::bind_to_cores(it.job)))};
}

}  // namespace mpiwhy::wording
