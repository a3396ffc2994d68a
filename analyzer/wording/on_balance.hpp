#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline Sentences say(const Subject&, const evidence::Pipeline&) {
  return {"In every step, ranks wait for the results of others before they can begin.",
          "See whether the program can split its work into more and smaller pieces, so that later ranks "
          "start sooner."};
}

inline Sentences say(const Subject&, const evidence::MovingImbalance& seen) {
  using Over = evidence::MovingImbalance::Over;
  if (seen.moves_over == Over::run)
    return {"The rank with the most work changes as the run goes on.",
            "Turn on the program's dynamic load balancing, such as `fix balance` in LAMMPS or `-dlb yes` in "
            "GROMACS. A fixed division of the work cannot follow it."};
  if (seen.moves_over == Over::parts_of_a_step)
    return {"Different ranks have the most work in different parts of the step.",
            "Balance each part of the step by itself, if the program has settings for that."};
  return {
      "The rank with the most work changes from step to step, in a pattern that repeats.",
      "Look for a task that the ranks do in turn, such as output, and do it less often or on all at once."};
}

inline Sentences say(const Subject&, const evidence::Noise&) {
  return {"Single pieces of work take longer than usual, at random, and the other ranks wait each time.",
          "Run again with a core of each host left free for the system. If the delays stay, the program's "
          "own work varies."};
}

inline Sentences say(const Subject&, const evidence::UnknownTurns&) {
  return {"The ranks take turns, and the trace does not show why.",
          "See in the timeline of `--format html` which ranks are late, and when. A longer run shows more "
          "steps to compare."};
}

inline Sentences say(const Subject& it, const evidence::OneAtATime&) {
  return {
      "The ranks run the same code one after another, and pass each other no more than a signal or a number.",
      fmt::format(
          "Let all ranks run {} at once, and pass the number afterwards: MPI_Exscan gives each rank its "
          "offset. If they take turns at a file, let each write its own part.",
          it.line())};
}

// Empty unless a rank hardly computes at all.
inline std::string on_idle_rank(const Subject& it) {
  constexpr int hardly = 20;
  const RankFigures& idlest = *std::ranges::min_element(it.run.ranks, {}, &RankFigures::useful);
  const auto is_idle = [&](const RankFigures& rank) {
    return hardly * rank.useful < it.run.most(&RankFigures::useful);
  };
  return std::ranges::count_if(it.run.ranks, is_idle) == 1
             ? fmt::format(" If rank {} only hands out tasks, give it some too.", idlest.rank)
             : "";
}

inline Sentences say(const Subject& it, const evidence::SerialStage& seen) {
  const std::size_t others = it.run.ranks.size() - 1;
  return {fmt::format("{} works alone for {} while {}.", it.who(), time(seen.alone),
                      others == 1 ? "the other rank waits" : words::number(others) + " ranks wait"),
          fmt::format("Let every rank do its own part of the work in {}, or do it less often.{}", it.line(),
                      on_idle_rank(it))};
}

inline Sentences say(const Subject&, const evidence::UnevenCores&) {
  return {
      "The ranks differ no more than the speed of their cores did, or than chance allows. The trace shows no "
      "uneven work.",
      "Run it again. If the loss stays, ask for whole physical cores on hosts that no other job uses."};
}

inline std::string uneven(const Subject& it, const evidence::Unevenness& seen) {
  return fmt::format("{} {} for {}{}, against a mean of {} and {} on rank {}.", it.who(),
                     it.run.sampled() ? "computed" : "ran outside MPI", it.up_to(), time(seen.most),
                     time(seen.mean), time(seen.least), seen.idlest);
}

inline Sentences say(const Subject& it, const evidence::MoreWork& seen) {
  // To balance a chore would only hide it.
  if (const std::string_view less = it.places.empty() ? "" : remedy_at(it.places[0]);
      !less.empty() && 2 * it.places[0].seconds > it.found.seconds)
    return {uneven(it, seen),
            fmt::format("Look at {} first. {}. If all of that is needed, spread the work more evenly.",
                        it.line(), less)};
  return {
      uneven(it, seen),
      fmt::format("Spread the work more evenly: turn on the program's load balancing, or choose a rank count "
                  "that divides the problem evenly.{}{}",
                  on_idle_rank(it),
                  seen.may_be_slower_core ? " In a virtual machine, run it again first: if other ranks are "
                                            "slow then, it is the cores' speed that varies."
                                          : "")};
}

inline Sentences say(const Subject& it, const evidence::SlowHost& seen) {
  const std::vector<std::string> names = phrases::host_names(it.job, seen.hosts);
  std::string text =
      fmt::format("{} That is every rank of {} and no other, and they move no more data than the rest.",
                  uneven(it, seen), words::list(names));
  if (seen.has_other_cpu)
    text +=
        fmt::format(" The CPU there is {}, against {}.", it.job.host_of(seen.busiest).cpu_model.value_or(""),
                    it.job.host_of(seen.idlest).cpu_model.value_or(""));
  return {text,
          fmt::format(
              "Try {}. If the job gets faster, have the host's clock rate, cooling and memory checked; if "
              "not, those ranks have more work.",
              avoid_hosts(it.job, names))};
}

inline Sentences say(const Subject& it, const evidence::WorkOrHardware& seen) {
  using Doubt = evidence::WorkOrHardware::Doubt;
  if (seen.doubt == Doubt::no_samples) return {uneven(it, seen), record_to_settle};
  if (seen.doubt == Doubt::gpus)
    return {uneven(it, seen) +
                " Most of the difference is waiting for a GPU, where more work and a slower or "
                "shared GPU look the same.",
            "`--all` lists each GPU's ranks. If some have more, even them out. If not, and the same ranks "
            "stay slow on other GPUs, they have more work."};
  if (seen.doubt == Doubt::one_rank_a_host)
    return {uneven(it, seen) + " With one rank a host, more work and a slower host look the same.",
            "Run again with the hosts in another order. If the same rank is slow it has more work; if the "
            "same host is, check that host."};
  return {uneven(it, seen) +
              " The quicker ranks share their core, memory or socket with another number of ranks, or are on "
              "another host. So more work and slower hardware look the same.",
          "Run again with as many ranks on each socket, and one on a core. If the same ranks are slow, they "
          "have more work."};
}

inline Sentences say(const Subject& it, const evidence::HyperThreads& seen) {
  const std::string sharing = fmt::format(
      "{} are bound to hyper-threads that share physical cores, although {} has {} for its ranks.", it.who(),
      it.run.host_of(it.found.ranks[0]), words::counted(seen.cores, "core"));
  return {seen.unevenness
              ? uneven(it, *seen.unevenness) + ' ' + sharing
              : sharing + " No rank had a core to itself, so the trace cannot show what that costs.",
          it.has_remedy() ? fmt::format("Give each rank a physical core: try {}.", it.remedy()) : ""};
}

}  // namespace mpiwhy::wording
