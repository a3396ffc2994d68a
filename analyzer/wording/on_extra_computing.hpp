#pragma once

#include "analyzer/advice/remedies.hpp"
#include "analyzer/wording/comparisons.hpp"
#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline std::string extra_functions(const Subject& it) {
  return it.functions("The mean rank spends an extra");
}

inline std::string on_copies(const evidence::Copies& seen) {
  return fmt::format("{} computes for {} alone, and for {} in each of {} copies side by side", seen.layout,
                     words::seconds(seen.alone), words::seconds(seen.side_by_side), seen.count);
}

inline Statement say(const Subject& it, const evidence::FullHosts& seen) {
  constexpr const char* heading = "cores slow down as a host fills";
  std::string shown;
  if (const auto* emptier = std::get_if<evidence::LayoutTime>(&seen.shown_by))
    shown =
        fmt::format("The same ranks compute for {} at {} and {} at {}", words::seconds(emptier->computing),
                    emptier->layout, words::seconds(computing_of(it.run)), layout_of(it.run));
  if (const auto* copies = std::get_if<evidence::Copies>(&seen.shown_by)) shown = on_copies(*copies);
  if (const auto* rates = std::get_if<evidence::StreamRates>(&seen.shown_by))
    shown = fmt::format("Each rank streams through memory at {}/s at {}, and at {}/s here",
                        words::bytes(rates->in_base), rates->base_layout, words::bytes(rates->in_run));
  const std::string text = fmt::format("{}: {}. {}", shown,
                                       it.found.reason == Reason::memory_bandwidth
                                           ? "the ranks of a host share its memory's bandwidth"
                                           : "the cores slow down as a host fills, as they do when they "
                                             "share a cache or memory, or are hyper-threads",
                                       host_worth(it.run, seen.worth));
  if (it.has_remedy())
    return {heading, text, fmt::format("Use the memory of all the sockets: try {}.", it.remedy())};
  if (seen.ranks_per_host >= it.job.ranks_per_host())
    return {heading, text, "Spread the same cores over more hosts."};
  return {heading, text,
          fmt::format("Spread the same ranks over {} hosts: try {}.",
                      (it.job.ranks.size() + seen.ranks_per_host - 1) / seen.ranks_per_host,
                      spelled(it.run, advice::ranks_per_host(it.job, seen.ranks_per_host)))};
}

inline Statement say(const Subject& it, const evidence::ReplicatedWork& seen) {
  std::string why = "Its hosts are no fuller than the base run's";
  if (const auto* other = std::get_if<evidence::LayoutTime>(&seen.shown_by))
    why = fmt::format("At {} the same ranks still compute for {}", other->layout,
                      words::seconds(other->computing));
  if (const auto* copies = std::get_if<evidence::Copies>(&seen.shown_by)) why = on_copies(*copies);
  if (const auto* same = std::get_if<evidence::SameWorkEach>(&seen.shown_by))
    why = fmt::format("{} takes each rank {} at {} and {} here, and {}", it.line(),
                      words::seconds(same->in_base), same->base_layout, words::seconds(same->in_run),
                      same->streams ? "moves more bytes in all" : "waits for no memory");
  return {"some work does not divide", fmt::format("{}, so full hosts do not explain this time.", why),
          "Part of the work is done by every rank, or grows with their number. A larger problem uses this "
          "many ranks better."};
}

inline Statement say(const Subject& it, const evidence::SlowerCode& seen) {
  constexpr const char* heading = "some functions take longer";
  using Lead = evidence::SlowerCode::Lead;
  const std::string text = fmt::format("The time in {} is {} longer.{}", words_of(seen.kind).phrase,
                                       words::seconds(seen.kind_seconds), extra_functions(it));
  switch (seen.lead) {
    case Lead::more_cores:
      return {heading, "The rest of the program scales clearly better." + extra_functions(it),
              "See whether the program has a setting that divides that work, or does less of it."};
    case Lead::library:
      return {heading, text,
              fmt::format("The slower run loads {}, and the other does not. Try the other run's "
                          "library, through `module` or LD_LIBRARY_PATH.",
                          it.name(seen.file))};
    case Lead::program:
      return {heading, text,
              fmt::format(
                  "The slower run's {} is another build. Compare the two builds' sources and compiler flags.",
                  it.name(seen.file))};
    case Lead::arguments:
      return {heading, text,
              "The runs' arguments differ: see which of them makes the program spend more time there."};
    default:
      return {
          heading, text,
          fmt::format(
              "Compare the runs' {}input files for a setting that makes the program spend more time there. "
              "If they are the same, repeat both on the same hosts.",
              seen.lead == Lead::masked_arguments ? "arguments and " : "")};
  }
}

inline Statement say(const Subject& it, const evidence::UnknownComputing& seen) {
  constexpr const char* heading = "the ranks compute for longer";
  using Doubt = evidence::UnknownComputing::Doubt;
  const auto on_more_hosts = [&] {
    const std::size_t ranks = it.job.ranks.size();
    if (it.job.ranks_per_host() <= seen.ranks_per_host)
      return std::string("a larger problem, whose data no cache holds.");
    return fmt::format(
        "the same {} ranks on {} hosts ({}) and add that run: if they compute faster there, it is the hosts.",
        ranks, (ranks + seen.ranks_per_host - 1) / seen.ranks_per_host,
        spelled(it.run, advice::ranks_per_host(it.job, seen.ranks_per_host)));
  };
  switch (seen.doubt) {
    case Doubt::no_samples: return {heading, "The ranks spend that time outside MPI.", record_to_settle};
    case Doubt::more_traffic:
      return {
          heading,
          "The ranks spend that time outside MPI. Packing and using the extra data may take it; the traces "
          "cannot tell that from other work." +
              extra_functions(it),
          "Cure the traffic first, and compare again."};
    case Doubt::work_or_full_hosts:
      return {heading,
              "These runs cannot tell work that does not divide from cores that slow down as a host fills." +
                  extra_functions(it),
              "`mpiwhy sweep` settles that by running copies side by side. Or record " + on_more_hosts()};
    case Doubt::work_or_larger_copies:
      return {heading,
              "Copies side by side slow down too. But they hold more data, and may only have outgrown the "
              "cache." +
                  extra_functions(it),
              "Record " + on_more_hosts()};
    case Doubt::not_full_hosts:
      return {heading,
              "Copies side by side show that a full host does not explain that time." + extra_functions(it),
              "See whether that code repeats its work on each thread, or whether threads write to the same "
              "data."};
    case Doubt::within_noise:
      return {heading,
              "Copies side by side do not explain that time, and it is no more than runs differ by chance.",
              "More repeats would show whether it stays."};
    case Doubt::gpus:
      return {
          heading,
          "The ranks wait longer for their GPUs. The traces cannot tell more work there from GPUs that are "
          "slower, shared or too little filled.",
          "Compare the runs' GPUs in `mpiwhy report --all`. With more ranks, a larger problem may use them "
          "better."};
    case Doubt::work_or_cores: break;
  }
  return {heading,
          "The ranks are on their CPUs for that time, outside MPI. A trace cannot tell more work from slower "
          "cores." +
              extra_functions(it),
          "Run both again on the same hosts with the same input. If the gap stays, compare them with `perf "
          "stat`."};
}

}  // namespace mpiwhy::wording
