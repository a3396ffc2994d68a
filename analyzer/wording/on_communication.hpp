#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

// One run does not show how its computing divides.
// Fewer ranks or hosts would have fewer GPUs.
inline const char* on_fewer_ranks(const Subject& it) {
  return it.job.uses_gpus ? "" : "`mpiwhy sweep` measures whether fewer ranks are faster.";
}

// Messages between neighbours carry a domain's boundary; a collective's data is the program's choice.
inline std::string fewer_bytes(const Subject& it) {
  const ActivityShare* doing = it.places.empty() ? nullptr : it.places[0].activity();
  const std::string call = it.places.empty()                         ? ""
                           : it.places[0].library == "MPI" || !doing ? it.places[0].entry
                                                                     : doing->function;
  const auto has = [&](const char* part) { return call.find(part) != std::string::npos; };
  if (has("cast") || has("educe") || has("ather") || has("lltoall"))
    return it.in_line("send only what the other ranks need, and only when it has changed.");
  return fmt::format(
      "Send less from {}. If that is a domain's boundary, check the decomposition: each rank's part should "
      "be compact, with few neighbours.",
      it.line());
}

inline std::string fewer_messages(const Subject& it) {
  return fmt::format("If {} sends its items one by one, send one message for all.", it.line());
}

// Adds the advice to `text`.
inline Statement with_less_traffic(const Subject& it, Statement text, const std::string& in_code,
                                   std::string_view what_predict_shows) {
  if (it.has_remedy()) {
    text.advice = fmt::format("One host has the cores and the memory for all ranks: try {}.", it.remedy());
    return text;
  }
  text.advice = in_code;
  text.more_advice = fmt::format(
      "`mpiwhy predict {}` shows what {} would save{}.", words::shell_word(it.run.name), what_predict_shows,
      it.job.uses_gpus ? "" : ", and `mpiwhy sweep` whether fewer hosts are faster");
  return text;
}

inline Statement say(const Subject& it, const evidence::Bandwidth& seen) {
  Statement text{.heading = "the network's bandwidth is the limit",
                 .evidence = fmt::format("The busiest link carries {} at {}.", size(seen.bytes),
                                         words::bit_rate(seen.rate)),
                 .more_evidence = fmt::format("At that rate the link needs {}.",
                                              words::seconds(static_cast<double>(seen.bytes) / seen.rate))};
  if (!it.has_remedy() || it.advises(Action::one_host))
    return with_less_traffic(it, text, fewer_bytes(it), "a faster link");
  text.advice = fmt::format("Put ranks that talk to each other on one host: try {}.", it.remedy());
  text.more_advice =
      fmt::format("Then {} would cross instead of {}.", size(seen.bytes_with_map), size(seen.bytes_crossing));
  return text;
}

inline Statement say(const Subject& it, const evidence::Latency&) {
  const std::optional<double> latency = it.run.links.network.latency;
  return with_less_traffic(
      it,
      {"each message waits for the network",
       it.with_figure(fmt::format("Each pays the network's latency{}, however small it is.",
                                  latency ? " of " + words::seconds(*latency) : ""))},
      fewer_messages(it), "a lower latency");
}

inline Statement say(const Subject& it, const evidence::SlowLink& seen) {
  const std::vector<std::string> names = phrases::host_names(it.job, seen.hosts);
  Statement text{
      .heading = names.size() == 1 ? "one host's link is slow"
                 : seen.may_be_one
                     ? "the link of one or more hosts is slow"
                     : fmt::format("the links of {} are slow", words::counted(names.size(), "host")),
      .evidence = fmt::format("Data to and from {} moves at {}, against {} on the other hosts' links.",
                              it.names(names), words::bit_rate(seen.rate), words::bit_rate(seen.usual_rate)),
      .advice =
          fmt::format("Try {}, and have the cable, card and switch port there checked (`ethtool`, `ibstat`).",
                      it.command(avoid_hosts(it.job, names, it.name_width))),
      .more_evidence =
          seen.may_be_one ? "They only communicate together, so the fault may be in just one of them." : "",
      .singled_out = it.names(names)};
  for (const std::uint32_t index : seen.hosts) {
    const Host& host = it.job.hosts[index];
    if (host.link_bytes_per_second && host.link_bytes_per_second < it.run.fabric.nominal)
      text.more_evidence = phrases::joined(
          {text.more_evidence, fmt::format("{} itself gives its link's speed as {}.", host.name,
                                           words::bit_rate(*host.link_bytes_per_second))});
  }
  return text;
}

inline Statement say(const Subject& it, const evidence::Congestion& seen) {
  const std::vector<std::uint32_t>& groups = seen.limit.group_of_host;
  std::vector<std::string> first_group;
  for (std::size_t host = 0; host < groups.size(); ++host) {
    if (groups[host] == 0) first_group.push_back(it.job.hosts[host].name);
  }
  const std::string usual = words::bit_rate(seen.usual_rate), shared = words::bit_rate(seen.limit.rate);
  return {
      "a shared part of the network is full",
      first_group.empty()
          ? fmt::format("A host's link carries {} while few hosts send, but all hosts together never get "
                        "more than {}.",
                        usual, shared)
          : fmt::format("The hosts form {} groups. Within one, each link carries {}; but a whole "
                        "group reaches the others at only {}.",
                        std::ranges::max(groups) + 1, usual, shared),
      fmt::format("Faster links on the hosts would not help. Ask for hosts on one switch{}, or run on fewer.",
                  it.job.launcher == LauncherKind::srun ? " (`sbatch --switches=1`)" : ""),
      first_group.empty() ? "" : fmt::format("One such group is {}.", words::list(first_group))};
}

inline Statement say(const Subject& it, const evidence::TcpFallback& seen) {
  const Host& host = it.job.hosts[0];
  const RdmaPort port = host.rdma_port.value_or(RdmaPort());
  return {
      "MPI uses TCP and not the fast network",
      fmt::format(
          "The ranks sent {} over TCP, although each host has an active port to a faster (RDMA) network.",
          size(seen.tcp_bytes)),
      it.has_remedy()
          ? fmt::format("Let MPI use that port: run the job {}.", it.remedy())
          : fmt::format("Load an MPI that was built for that port. See why this one did not use it with {}.",
                        show_transport(it.job)),
      fmt::format("The port of {} is {}{}.", host.name, port.name,
                  host.rdma_bytes ? ", and carried " + size(*host.rdma_bytes) : "")};
}

inline Statement say(const Subject&, const evidence::BelowNominal& seen) {
  return {"the network is slower than its links",
          fmt::format("The data moved at {}, far below the links' speed. The trace cannot tell whether one "
                      "link, a switch or {} held it back.",
                      words::bit_rate(seen.rate),
                      seen.may_be_algorithm ? "the collectives' algorithm"
                      : seen.over_tcp       ? "TCP itself"
                                            : "the hosts"),
          "Run `osu_bw` between each host and another, one pair at a time. If one pair is slow, it is "
          "that link; if all are, the hosts or their MPI; if none is, a switch or the algorithm."};
}

inline Statement say(const Subject& it, const evidence::UnknownTransfers&) {
  return {
      "messages between hosts take long",
      it.with_figure("The trace does not show whether latency, bandwidth or something else takes that time."),
      "To tell them apart, run `osu_latency` and `osu_bw` on these hosts."};
}

inline Statement say(const Subject& it, const evidence::SlowAlgorithm& seen) {
  const std::string& function = it.job.functions[seen.function];
  return {"a collective call is far too slow",
          fmt::format("{} of {} on {} takes {} a call, where moving its data needs {}{}.", it.name(function),
                      size(seen.bytes), words::counted(seen.members, "rank"), words::seconds(seen.took),
                      words::seconds(seen.needs), seen.needs_is_bound ? " even on a slow host" : ""),
          it.has_remedy() ? fmt::format("This run chose the algorithms itself: run it {}.", it.remedy())
                          : fmt::format("MPI's algorithm for it may suit this job badly. Try {}.",
                                        other_algorithm(it.job, function)),
          "", it.has_remedy() ? "" : "If none is faster, its datatype or operation is costly."};
}

inline Statement say(const Subject& it, const evidence::TcpWithinHost& seen) {
  return {"ranks on one host talk over TCP",
          fmt::format("The ranks sent {} over TCP to their own host.",
                      seen.tcp_bytes > 0 ? size(seen.tcp_bytes) : "their data"),
          it.has_remedy() ? fmt::format("Let MPI use shared memory: run the job {}.", it.remedy())
                          : fmt::format("None of the job's settings chose that. See why MPI did with {}.",
                                        show_transport(it.job))};
}

inline Statement say(const Subject& it, const evidence::LargeMessages&) {
  return {"ranks copy much data to each other",
          fmt::format("The ranks pass each other {} within a host.",
                      size(totals_of(it.run.traffic.local).bytes + it.run.traffic.local_collective_bytes)),
          fewer_bytes(it),
          fmt::format("Messages of {} bytes or more take that time.", words::number(bulk_bytes)),
          on_fewer_ranks(it)};
}

inline Statement say(const Subject& it, const evidence::SmallMessages&) {
  return {"ranks send many small messages", it.with_figure(""), fewer_messages(it),
          fmt::format("Messages under {} bytes take that time.", words::number(bulk_bytes)),
          on_fewer_ranks(it)};
}

inline Statement say(const Subject& it, const evidence::ForcedAlgorithm& seen) {
  return {
      "a collective call takes long",
      fmt::format("This run chose the algorithm of {} itself. The trace does not show whether that or the "
                  "data takes the time.",
                  it.name(it.job.functions[seen.function])),
      fmt::format("Let MPI choose: run the job {}.", it.has_remedy() ? it.remedy() : "without that setting")};
}

inline Statement say(const Subject& it, const evidence::CostlyCalls&) {
  return {"MPI calls take long", it.with_figure("Their number and size do not explain that time."),
          "Look at those calls for a costly datatype or operation, and run `osu_bw` within one "
          "host to check MPI itself."};
}

inline Statement say(const Subject& it, const evidence::UnknownHosts&) {
  return {"messages take long",
          it.with_figure("This trace does not name the hosts, so some of this may be the network."),
          "Record the job with `mpiwhy record` to find out."};
}

inline Statement say(const Subject& it, const evidence::UnknownTransport&) {
  return {"messages within a host take long",
          it.with_figure("This trace does not say whether shared memory or TCP carried the data."),
          "To find out, record a run that reaches MPI_Finalize, with this release of mpiwhy."};
}

}  // namespace mpiwhy::wording
