#pragma once

#include "analyzer/advice/remedies.hpp"
#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

// "CPUs 0-1 of node1"
inline std::string cpus_of(const Subject& it, const evidence::Contenders& seen) {
  return fmt::format("CPU{} {} of {}", seen.cpus.size() == 1 ? "" : "s", words::ranges(seen.cpus),
                     it.run.host_of(seen.rank));
}

// Empty unless ranks on other machines have the same reason.
inline std::string elsewhere_too(const Subject& it, const evidence::Contenders& seen) {
  const auto machine_of = [&](Rank rank) { return it.job.host_of(rank).machine; };
  if (std::ranges::count(it.found.ranks, machine_of(seen.rank), machine_of) == std::ssize(it.found.ranks))
    return "";
  return fmt::format(" In all, {} waited for a CPU.", phrases::ranks_on_hosts(it.run, it.found.ranks));
}

inline std::string on_later_binding(const Subject& it) {
  return it.has_remedy() ? fmt::format("The thread runtime sets that binding: run the job {}.", it.remedy())
                         : "The program sets that binding itself. Look for an option of its own, such as "
                           "`-pin off` in GROMACS.";
}

inline Sentences say(const Subject& it, const evidence::Oversubscribed& seen) {
  const std::string text =
      fmt::format("{} ran on the {} {} {}{}.{}", words::counted(seen.ranks.size(), "rank"),
                  words::counted(seen.usable_cpus, "CPU"),
                  seen.usable_cpus < it.job.host_of(seen.rank).cpus ? "that the job has on" : "of",
                  phrases::hosts(it.run, seen.ranks), seen.is_one_host ? "" : ", which are one machine",
                  elsewhere_too(it, seen));
  if (!it.has_remedy())
    return {text,
            fmt::format("More cores would cure it. On {}, fewer ranks are faster only if they have less "
                        "work in all; `mpiwhy sweep` measures that.",
                        words::counted(seen.cores, "core"))};
  const char* why = it.advises(Action::ranks_per_host) ? "The other hosts have room:"
                    : it.advises(Action::yield)
                        ? "Ranks that wait keep the CPUs busy. Short of more cores,"
                        : "Run no more ranks than there are cores, if they then have the same work in all:";
  return {text, fmt::format("{} try {}.", why, it.remedy())};
}

inline Sentences say(const Subject& it, const evidence::SharedCore& seen) {
  std::string text = fmt::format("{} are {} bound to {}.", words::capitalized(words::ranks(seen.confined)),
                                 seen.confined.size() == 2 ? "both" : "all", cpus_of(it, seen));
  if (seen.was_bound_again)
    text += fmt::format(" After MPI_Init rank {} could still use CPUs {}; it was bound again later.",
                        seen.rank, it.job.ranks[seen.rank].binding_at_init->text);
  text += elsewhere_too(it, seen);
  if (seen.was_bound_again) return {text, on_later_binding(it)};
  const auto free = advice::unbound_threads(it.job);
  return {text, it.has_remedy()
                    ? fmt::format("Try {}, {}.", it.remedy(),
                                  free ? spelled(it.run, *free) : "without any `taskset` or list of CPUs")
                    : ""};
}

inline Sentences say(const Subject& it, const evidence::TooManyThreads& seen) {
  const std::string text = fmt::format("{} ran {} on {}. OMP_NUM_THREADS was {}.{}",
                                       words::capitalized(words::ranks(seen.confined)),
                                       words::counted(seen.threads, "busy thread"), cpus_of(it, seen),
                                       it.omp_threads(), elsewhere_too(it, seen));
  if (seen.was_bound_again) return {text, on_later_binding(it)};
  if (!it.has_remedy())
    return {text,
            fmt::format("More cores would cure it, {} for each rank. Fewer threads are faster only if they "
                        "have less work in all; `mpiwhy sweep` measures that.",
                        seen.threads_each())};
  return {text,
          fmt::format("{}: try {}.",
                      it.advises(Action::threads)
                          ? "Run no more threads than there are cores, if they then have the same work in all"
                          : "The job has a core for each thread, but does not use them",
                      it.remedy())};
}

inline Sentences say(const Subject& it, const evidence::Quota& seen) {
  return {
      fmt::format("The job's cgroup on {} may use only {:.3g} of its CPUs, and was throttled.{}",
                  it.run.host_of(seen.rank), seen.allowed_cpus, elsewhere_too(it, seen)),
      fmt::format("Raise the container's or job's CPU limit (`cpu.max`; `docker run --cpus`) to at least {}.",
                  std::max(seen.threads, seen.machine_ranks))};
}

inline std::string who_took_the_cpus(const Subject& it, const evidence::OtherProcess& seen) {
  if (seen.processes.empty())
    return fmt::format(
        "So something outside the job used the time{}.",
        seen.is_off_run_queue ? ", and not on this system's run queue: the hypervisor or a CPU limit" : "");
  std::vector<std::string> each;
  for (const auto& [name, ran] : seen.processes)
    each.push_back(
        fmt::format("\"{}\"{} for at least {}", name, each.empty() ? " ran there" : "", phrases::time(ran)));
  return fmt::format("{}, {}; {} not part of the job.",
                     it.run.part_from || it.run.clipped_at ? "Over the whole run" : "Meanwhile",
                     words::list(each), each.size() == 1 ? "that process is" : "those processes are");
}

inline Sentences say(const Subject& it, const evidence::OtherProcess& seen) {
  const std::string text =
      fmt::format("Rank {} waited for a CPU, although this job had only {} on {}. {}{}", seen.rank,
                  words::counted(seen.threads, "busy thread"), cpus_of(it, seen), who_took_the_cpus(it, seen),
                  elsewhere_too(it, seen));
  if (it.has_remedy())
    return {text, fmt::format("{} idle meanwhile: try {}.",
                              seen.idle_cpus == 1 ? "Another CPU was" : "Other CPUs were", it.remedy())};
  if (!seen.processes.empty())
    return {text, fmt::format("Keep that work off the job's CPUs, or ask for {}.", whole_hosts(it.job))};
  std::string look = fmt::format("Look with `top` on {} during the job, and ask for {}.",
                                 it.run.host_of(seen.rank), whole_hosts(it.job));
  if (seen.confined.size() > 1)
    look += fmt::format(" If nothing else runs, the kernel kept two ranks on one CPU: try {}.",
                        spelled(it.run, advice::bind_to_cores(it.job)));
  return {text, look};
}

inline Sentences say(const Subject& it, const evidence::UnknownCpuWait& seen) {
  const auto& binding = it.job.ranks[seen.rank].binding;
  const bool may_gain_by_binding =
      !seen.cpus.empty() && binding && it.job.host_of(seen.rank).cores_under(*binding).size() > 1;
  const std::string text =
      fmt::format("Rank {} on {} waited for a CPU. {}{}", seen.rank, it.run.host_of(seen.rank),
                  seen.cpus.empty() ? "The trace does not hold its binding."
                                    : "The trace shows no other work on its CPUs that explains this, so the "
                                      "job's own ranks or helper threads may have met on one.",
                  elsewhere_too(it, seen));
  return {text, !may_gain_by_binding ? "Run `top` on that host during the job to see what shares the CPUs."
                                     : fmt::format("Try {}, and repeat the run.",
                                                   spelled(it.run, advice::bind_to_cores(it.job)))};
}

}  // namespace mpiwhy::wording
