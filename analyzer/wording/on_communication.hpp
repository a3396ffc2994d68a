#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

// One run does not show how its computing divides.
// Fewer ranks or hosts would have fewer GPUs.
inline const char* on_fewer_ranks(const Subject& it) {
  return it.job.uses_gpus ? "" : " `mpiwhy sweep` measures whether fewer ranks are faster.";
}

// Messages between neighbours carry a domain's boundary; a collective's data is the program's choice.
inline std::string fewer_bytes(const Subject& it) {
  const ActivityShare* doing = it.places.empty() ? nullptr : it.places[0].activity();
  const std::string call = it.places.empty()                         ? ""
                           : it.places[0].library == "MPI" || !doing ? it.places[0].entry
                                                                     : doing->function;
  const auto has = [&](const char* part) { return call.find(part) != std::string::npos; };
  if (has("cast") || has("educe") || has("ather") || has("lltoall"))
    return fmt::format("In {}, send only what the other ranks need, and only when it has changed.",
                       it.line());
  return fmt::format(
      "Send less from {}. If that is a domain's boundary, check the decomposition: each rank's part should "
      "be compact, with few neighbours.",
      it.line());
}

inline std::string fewer_messages(const Subject& it) {
  return fmt::format("If {} sends its items one by one, send one message for all.", it.line());
}

inline std::string less_traffic(const Subject& it, const std::string& in_code,
                                std::string_view what_predict_shows) {
  if (it.has_remedy())
    return fmt::format("One host has the cores and the memory for all ranks: try {}.", it.remedy());
  return fmt::format("{} `mpiwhy predict {}` shows what {} would save{}.", in_code,
                     words::shell_word(it.run.name), what_predict_shows,
                     it.job.uses_gpus ? "" : ", and `mpiwhy sweep` whether fewer hosts are faster");
}

inline Sentences say(const Subject& it, const evidence::Bandwidth& seen) {
  return {fmt::format("At the measured rate the busiest link needs {} for its {}.",
                      words::seconds(static_cast<double>(seen.bytes) / seen.rate), size(seen.bytes)),
          it.has_remedy() && !it.advises(Action::one_host)
              ? fmt::format(
                    "With ranks that talk to each other on one host, {} would cross instead of {}: try {}.",
                    size(seen.bytes_with_map), size(seen.bytes_crossing), it.remedy())
              : less_traffic(it, fewer_bytes(it), "a faster link")};
}

inline Sentences say(const Subject& it, const evidence::Latency&) {
  return {"Each transfer pays the latency, however small it is.",
          less_traffic(it, fewer_messages(it), "a lower latency")};
}

inline Sentences say(const Subject& it, const evidence::SlowLink& seen) {
  const std::vector<std::string> names = phrases::host_names(it.job, seen.hosts);
  std::string text =
      fmt::format("Data to and from {} moves at {}, against {} on the other hosts' links.",
                  words::list(names), words::bit_rate(seen.rate), words::bit_rate(seen.usual_rate));
  for (const std::uint32_t index : seen.hosts) {
    const Host& host = it.job.hosts[index];
    if (host.link_bytes_per_second && host.link_bytes_per_second < it.run.fabric.nominal)
      text += fmt::format(" {} itself gives its link's speed as {}.", host.name,
                          words::bit_rate(*host.link_bytes_per_second));
  }
  if (seen.may_be_one) text += " They only communicate together, so the fault may be in just one of them.";
  return {text, fmt::format(
                    "Try {}, and have that host's cable, card and switch port checked (`ethtool`, `ibstat`).",
                    avoid_hosts(it.job, names))};
}

inline Sentences say(const Subject& it, const evidence::Congestion& seen) {
  const std::vector<std::uint32_t>& groups = seen.limit.group_of_host;
  std::vector<std::string> first_group;
  for (std::size_t host = 0; host < groups.size(); ++host) {
    if (groups[host] == 0) first_group.push_back(it.job.hosts[host].name);
  }
  const std::string usual = words::bit_rate(seen.usual_rate), shared = words::bit_rate(seen.limit.rate);
  return {
      first_group.empty()
          ? fmt::format("A host's link carries {} while few hosts send, but all hosts together never get "
                        "more than {}.",
                        usual, shared)
          : fmt::format("The hosts form {} groups, such as {}. Within one, each link carries {}; but a whole "
                        "group reaches the others at only {}.",
                        std::ranges::max(groups) + 1, words::list(first_group), usual, shared),
      fmt::format("Faster links on the hosts would not help. Ask for hosts on one switch{}, or run on fewer.",
                  it.job.launcher == LauncherKind::srun ? " (`sbatch --switches=1`)" : "")};
}

inline Sentences say(const Subject& it, const evidence::TcpFallback& seen) {
  const Host& host = it.job.hosts[0];
  const RdmaPort port = host.rdma_port.value_or(RdmaPort());
  return {
      fmt::format("The ranks sent {} over TCP, although each host has an active RDMA port that is faster. "
                  "That of {} is {}{}.",
                  size(seen.tcp_bytes), host.name, port.name,
                  host.rdma_bytes ? ", and carried " + size(*host.rdma_bytes) : ""),
      it.has_remedy()
          ? fmt::format("Let MPI use that port: run the job {}.", it.remedy())
          : fmt::format("Load an MPI that was built for that port. See why this one did not use it with {}.",
                        show_transport(it.job))};
}

inline Sentences say(const Subject&, const evidence::BelowNominal& seen) {
  return {fmt::format("The data moved at {}, far below the links' speed. The trace cannot tell whether one "
                      "link, a switch or {} held it back.",
                      words::bit_rate(seen.rate),
                      seen.may_be_algorithm ? "the collectives' algorithm"
                      : seen.over_tcp       ? "TCP itself"
                                            : "the hosts"),
          "Run `osu_bw` between each host and another, one pair at a time. If one pair is slow, it is "
          "that link; if all are, the hosts or their MPI; if none is, a switch or the algorithm."};
}

inline Sentences say(const Subject&, const evidence::UnknownTransfers&) {
  return {"The trace does not show whether latency, bandwidth or something else takes that time.",
          "To tell them apart, run `osu_latency` and `osu_bw` on these hosts."};
}

inline Sentences say(const Subject& it, const evidence::SlowAlgorithm& seen) {
  const std::string& function = it.job.functions[seen.function];
  return {fmt::format("{} of {} on {} takes {} a call, where moving its data needs {}{}.", function,
                      size(seen.bytes), words::counted(seen.members, "rank"), words::seconds(seen.took),
                      words::seconds(seen.needs), seen.needs_is_bound ? " even on a slow host" : ""),
          it.has_remedy() ? fmt::format("This run chose the algorithms itself: run it {}.", it.remedy())
                          : fmt::format("MPI's algorithm for it suits this job badly, or its datatype or "
                                        "operation is costly. Try {}.",
                                        other_algorithm(it.job, function))};
}

inline Sentences say(const Subject& it, const evidence::TcpWithinHost& seen) {
  return {fmt::format("The ranks sent {} over TCP to their own host.",
                      seen.tcp_bytes > 0 ? size(seen.tcp_bytes) : "their data"),
          it.has_remedy() ? fmt::format("Let MPI use shared memory: run the job {}.", it.remedy())
                          : fmt::format("None of the job's settings chose that. See why MPI did with {}.",
                                        show_transport(it.job))};
}

inline Sentences say(const Subject& it, const evidence::LargeMessages&) {
  return {fmt::format("Messages of {} bytes or more take that time.", words::number(bulk_bytes)),
          fewer_bytes(it) + on_fewer_ranks(it)};
}

inline Sentences say(const Subject& it, const evidence::SmallMessages&) {
  return {fmt::format("Messages under {} bytes take that time.", words::number(bulk_bytes)),
          fewer_messages(it) + on_fewer_ranks(it)};
}

inline Sentences say(const Subject& it, const evidence::ForcedAlgorithm& seen) {
  return {
      fmt::format("This run chose the algorithm of {} itself. The trace does not show whether that or the "
                  "data takes the time.",
                  it.job.functions[seen.function]),
      fmt::format("Let MPI choose: run the job {}.", it.has_remedy() ? it.remedy() : "without that setting")};
}

inline Sentences say(const Subject&, const evidence::CostlyCalls&) {
  return {"The messages' number and size do not explain that time.",
          "Look at the call site named above for a costly datatype or operation, and run `osu_bw` within one "
          "host to check MPI itself."};
}

inline Sentences say(const Subject&, const evidence::UnknownHosts&) {
  return {"This trace does not name the hosts, so some of this may be the network.",
          "Record the job with `mpiwhy record` to find out."};
}

inline Sentences say(const Subject&, const evidence::UnknownTransport&) {
  return {"This trace does not say whether shared memory or TCP carried the data.",
          "To find out, record a run that reaches MPI_Finalize, with this release of mpiwhy."};
}

}  // namespace mpiwhy::wording
