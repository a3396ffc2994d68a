#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline Statement say(const Subject& it, const evidence::Pipeline&) {
  return {"ranks wait for each other's results",
          it.with_figure("In every step, ranks wait for the results of others before they can begin."),
          "See whether the program can split its work into more and smaller pieces, so that later ranks "
          "start sooner."};
}

inline Statement say(const Subject& it, const evidence::MovingImbalance& seen) {
  using Over = evidence::MovingImbalance::Over;
  constexpr const char* heading = "uneven work moves between ranks";
  if (seen.moves_over == Over::run)
    return {heading, it.with_figure("The rank with the most work changes as the run goes on."),
            "Turn on the program's dynamic load balancing, such as `fix balance` in LAMMPS or `-dlb yes` in "
            "GROMACS.",
            "", "A fixed division of the work cannot follow it."};
  if (seen.moves_over == Over::parts_of_a_step)
    return {heading, it.with_figure("Different ranks have the most work in different parts of the step."),
            "Balance each part of the step by itself, if the program has settings for that."};
  return {
      heading,
      it.with_figure("The rank with the most work changes from step to step, in a pattern that repeats."),
      "Look for a task that the ranks do in turn, such as output, and do it less often or on all at once."};
}

inline Statement say(const Subject& it, const evidence::Noise&) {
  return {"brief delays hold all ranks up",
          it.with_figure(
              "Single pieces of work take longer than usual, at random, and the other ranks wait each time."),
          "Run again with a core of each host left free for the system. If the delays stay, the program's "
          "own work varies."};
}

inline Statement say(const Subject& it, const evidence::UnknownTurns&) {
  return {"ranks take turns", it.with_figure("The trace does not show why."),
          "See in the timeline of `--format html` which ranks are late, and when.", "",
          "A longer run shows more steps to compare."};
}

inline Statement say(const Subject& it, const evidence::OneAtATime&) {
  return {"ranks work one after another",
          it.with_figure(
              "They run the same code in turn, and pass each other no more than a signal or a number."),
          fmt::format(
              "Let all ranks run {} at once, and pass the number afterwards: MPI_Exscan gives each rank its "
              "offset.",
              it.line()),
          "", "If they take turns at a file, let each write its own part."};
}

// Empty unless a rank hardly computes at all.
inline std::string on_idle_rank(const Subject& it) {
  constexpr int hardly = 20;
  const RankFigures& idlest = *std::ranges::min_element(it.run.ranks, {}, &RankFigures::useful);
  const Time most = it.run.most(&RankFigures::useful);
  const auto is_idle = [&](const RankFigures& rank) { return hardly * rank.useful < most; };
  return std::ranges::count_if(it.run.ranks, is_idle) == 1
             ? fmt::format(" If rank {} only hands out tasks, give it some too.", idlest.rank)
             : "";
}

inline Statement say(const Subject& it, const evidence::SerialStage& seen) {
  const std::size_t others = it.run.ranks.size() - 1;
  return {others == 1 ? "one rank works while the other waits"
                      : fmt::format("one rank works while {} wait", words::number(others)),
          fmt::format("{} works alone for {}.", it.who(), time(seen.alone)),
          fmt::format("Let every rank do its own part of the work in {}, or do it less often.{}", it.line(),
                      on_idle_rank(it))};
}

inline Statement say(const Subject&, const evidence::UnevenCores&) {
  return {
      "some ranks happen to take longer",
      "The ranks differ no more than the speed of their cores did, or than chance allows. The trace shows no "
      "uneven work.",
      "Run it again. If the loss stays, ask for whole physical cores on hosts that no other job uses."};
}

inline std::string uneven(const Subject& it, const evidence::Unevenness& seen) {
  return fmt::format("{} {} for {}{}, against a mean of {}.", it.who(),
                     it.run.sampled() ? "computed" : "ran outside MPI", it.up_to(), time(seen.most),
                     time(seen.mean));
}

inline std::string on_quickest(const evidence::Unevenness& seen) {
  return fmt::format("The quickest, rank {}, needed {}.", seen.idlest, time(seen.least));
}

inline Statement say(const Subject& it, const evidence::MoreWork& seen) {
  Statement text{it.found.ranks.size() == 1 ? "one rank has more work than the rest"
                                            : "some ranks have more work than the rest",
                 uneven(it, seen),
                 "Spread the work more evenly: turn on the program's load balancing, or choose a rank count "
                 "that divides the problem evenly." +
                     on_idle_rank(it),
                 on_quickest(seen)};
  // To balance a chore would only hide it.
  if (const std::string_view less = it.places.empty() ? "" : remedy_at(it.places[0]);
      !less.empty() && 2 * it.places[0].seconds > it.found.seconds) {
    text.advice = fmt::format("{}. If all of that is needed, spread the work more evenly.", less);
    text.evidence +=
        fmt::format(" Much of the extra work is {}.", words_of(it.places[0].activity()->activity).phrase);
  } else if (seen.may_be_slower_core) {
    text.more_advice =
        "In a virtual machine, run it again first: if other ranks are slow then, it is the "
        "cores' speed that varies.";
  }
  return text;
}

inline Statement say(const Subject& it, const evidence::SlowHost& seen) {
  const std::vector<std::string> names = phrases::host_names(it.job, seen.hosts);
  std::string more =
      fmt::format("{} That is every rank of {} and no other, and they move no more data than the rest.",
                  on_quickest(seen), words::list(names));
  if (seen.has_other_cpu)
    more +=
        fmt::format(" The CPU there is {}, against {}.", it.job.host_of(seen.busiest).cpu_model.value_or(""),
                    it.job.host_of(seen.idlest).cpu_model.value_or(""));
  return {.heading = names.size() == 1 ? "one host is slower than the rest"
                                       : words::counted(names.size(), "host") + " are slower than the rest",
          .evidence = uneven(it, seen),
          .advice = fmt::format(
              "Try {}. If the job gets faster, have the clock rate, cooling and memory there checked; if "
              "not, those ranks have more work.",
              it.command(avoid_hosts(it.job, names, it.name_width))),
          .more_evidence = more,
          .singled_out = it.names(names)};
}

inline Statement say(const Subject& it, const evidence::WorkOrHardware& seen) {
  using Doubt = evidence::WorkOrHardware::Doubt;
  const char* heading = it.found.ranks.size() == 1 ? "one rank takes longer than the rest"
                                                   : "some ranks take longer than the rest";
  if (seen.doubt == Doubt::no_samples)
    return {heading, uneven(it, seen), record_to_settle, on_quickest(seen)};
  if (seen.doubt == Doubt::gpus)
    return {heading, uneven(it, seen) + " Most of the difference is waiting for a GPU.",
            "`--all` lists each GPU's ranks. If some have more, even them out. If not, and the same ranks "
            "stay slow on other GPUs, they have more work.",
            on_quickest(seen) + " More work and a slower or shared GPU look the same."};
  if (seen.doubt == Doubt::one_rank_a_host)
    return {heading, uneven(it, seen),
            "Run again with the hosts in another order. If the same rank is slow it has more work; if the "
            "same host is, check that host.",
            on_quickest(seen) + " With one rank a host, more work and a slower host look the same."};
  return {heading, uneven(it, seen) + " That may be more work or slower hardware.",
          "Run again with as many ranks on each socket, and one on a core. If the same ranks are slow, they "
          "have more work.",
          on_quickest(seen) +
              " The quicker ranks share their core, memory or socket with another number of ranks, or are on "
              "another host."};
}

inline Statement say(const Subject& it, const evidence::HyperThreads& seen) {
  return {"ranks share physical cores",
          fmt::format(
              "{} are bound to hyper-threads that share physical cores, although {} has {} for its ranks.",
              it.who(), it.host_of(it.found.ranks[0]), words::counted(seen.cores, "core")),
          it.has_remedy() ? fmt::format("Give each rank a physical core: try {}.", it.remedy())
                          : "Give each rank a physical core.",
          seen.unevenness ? uneven(it, *seen.unevenness) + ' ' + on_quickest(*seen.unevenness)
                          : "No rank had a core to itself, so the trace cannot show what that costs."};
}

}  // namespace mpiwhy::wording
