#include "analyzer/findings/findings.hpp"

#include "analyzer/findings/rules.hpp"

namespace mpiwhy {
namespace {

std::optional<Finding> apply_rule(const Run& run, Cause cause) {
  switch (cause) {
    case Cause::startup: return rules::startup(run);
    case Cause::shutdown: return rules::shutdown(run);
    case Cause::cpu_contention: return rules::cpu_contention(run);
    case Cause::blocked: return rules::blocked(run);
    case Cause::mpi_io: return rules::mpi_io(run);
    case Cause::network: return rules::network(run);
    case Cause::local_communication: return rules::local_communication(run);
    case Cause::serialization: return rules::serialization(run);
    case Cause::imbalance: return rules::imbalance(run);
    case Cause::compute: break;
  }
  return std::nullopt;
}

}  // namespace

std::string_view doubt_about(const Run& run, Cause cause) {
  if (cause == Cause::imbalance || cause == Cause::serialization) {
    const Time half = from_seconds(run.causes[cause].value_or(0) / 2);
    for (const Unfinished& call : run.unfinished) {
      if (run.start + run.wall - call.since > half)
        return "some ranks were stuck in a call while others went on, as in a hang";
    }
    const Time last_start = std::ranges::max(run.ranks, {}, &RankFigures::start).start;
    if (!run.causes[Cause::startup] && last_start - run.start > half)
      return "the ranks' traces start at different times";
    return "";
  }
  Time Transfers::*kind = nullptr;
  if (cause == Cause::network) kind = &Transfers::network;
  if (cause == Cause::local_communication) kind = &Transfers::local;
  if (cause == Cause::mpi_io) kind = &Transfers::file;
  if (kind == nullptr ||
      2 * (run.sum(&RankFigures::unexplained).*kind) <= run.sum(&RankFigures::transfers).*kind)
    return "";
  return "most of it is in calls that never returned, found nothing, or whose partner the trace does not "
         "show, so it may be waiting";
}

std::optional<Finding> explain(const Run& run, Cause cause) {
  if (!run.causes[cause] || !doubt_about(run, cause).empty()) return std::nullopt;
  std::optional<Finding> finding = apply_rule(run, cause);
  if (finding) {
    finding->cause = cause;
    finding->seconds = run.causes[cause].value_or(0);
  }
  return finding;
}

std::vector<Finding> findings_of(const Run& run) {
  std::vector<Finding> findings;
  for (const Cause cause : all_causes) {
    const double lost = run.causes[cause].value_or(0);
    if (lost <= 0 || lost < least_finding_share * seconds(run.wall)) continue;
    if (auto finding = explain(run, cause)) findings.push_back(std::move(*finding));
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::seconds);
  return findings;
}

std::string in_a_few_words(const Finding& finding) {
  static const std::map<std::string_view, std::string_view> phrases = {
      {"startup", "starting up"},
      {"mpi_init", "MPI_Init"},
      {"late_rank", "a rank that started late"},
      {"before_init", "the time before MPI_Init"},
      {"shutdown", "MPI_Finalize"},
      {"cpu_contention", "waiting for a CPU"},
      {"shared_core", "ranks bound to the same core"},
      {"oversubscribed", "more ranks than CPUs"},
      {"threads", "more threads than CPUs"},
      {"quota", "a CPU quota"},
      {"other_process", "other work on the same CPUs"},
      {"blocked", "sleeping outside MPI"},
      {"file_io", "file I/O outside MPI"},
      {"sleep", "sleeping outside MPI"},
      {"mpi_io", "MPI's file I/O"},
      {"network", "the network"},
      {"latency", "the network's latency"},
      {"bandwidth", "the network's bandwidth"},
      {"local_communication", "communication"},
      {"small_messages", "many small messages"},
      {"volume", "copying data between ranks"},
      {"tcp_within_host", "TCP within a host"},
      {"serialization", "ranks taking turns"},
      {"imbalance", "ranks that take longer than the others"},
      {"work", "uneven work"},
      {"slow_host", "a slow host"},
      {"compute", "computing"},
      {"replicated_work", "work that does not divide"},
      {"node_contention", "cores that slow down as a host fills"}};
  const auto found =
      phrases.find(finding.reason ? std::string_view(*finding.reason) : name_of(finding.cause));
  return std::string(found == phrases.end() ? name_of(finding.cause) : found->second);
}

}  // namespace mpiwhy
