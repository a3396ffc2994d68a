#include "analyzer/findings/caveats.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/report/report.hpp"
#include "analyzer/views/json.hpp"

namespace mpiwhy {
namespace {

using views::Json, views::or_null;

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }
Json known_if(bool known, Json value) { return known ? std::move(value) : Json(); }

// Which waits the trace has the records for.
struct KnownWaits {
  explicit KnownWaits(const Run& run)
      : messages(shows_waits(run)), collectives(shows_collective_waits(run)) {}
  bool messages, collectives;
};

Json waits_json(const KnownWaits& known, const Waits& waits) {
  return {{"late_sender", known_if(known.messages, seconds(waits.late_sender))},
          {"late_receiver", known_if(known.messages, seconds(waits.late_receiver))},
          {"collective", known_if(known.collectives, seconds(waits.collective))}};
}

Json site_json(const Run& run, Site site) {
  const auto& place = run.job->paths.place_of(site.path);
  return {{"function", run.function_of(site)},
          {"caller", text_or_null(place.caller)},
          {"file", text_or_null(place.file)},
          {"line", known_if(place.line != 0, place.line)}};
}

Json functions_json(const Report& report) {
  Json functions = Json::object();
  for (const auto& [name, figures] : report.functions) {
    functions[name] = {{"calls", figures.calls},
                       {"seconds", seconds(figures.time)},
                       {"bytes_sent", figures.sent},
                       {"bytes_received", figures.received}};
  }
  return functions;
}

Json messages_json(const Run& run) {
  const SizeClass local = totals_of(run.traffic.local);
  const SizeClass network = totals_of(run.traffic.network);
  const Quality quality = run.sum(&RankFigures::quality);
  Json sizes = Json::array();
  for (std::size_t i = 0; i < run.traffic.local.size(); ++i) {
    const std::uint64_t count = run.traffic.local[i].count + run.traffic.network[i].count;
    if (count == 0) continue;
    sizes.push_back({{"min_bytes", (1ULL << i) / 2},
                     {"max_bytes", (1ULL << i) - 1},
                     {"count", count},
                     {"bytes", run.traffic.local[i].bytes + run.traffic.network[i].bytes}});
  }
  return {{"count", local.count + network.count},
          {"bytes", local.bytes + network.bytes},
          {"network_bytes", known_if(run.job->hosts_known, network.bytes)},
          {"unmatched", quality.unmatched_sends + quality.unmatched_receives},
          {"sizes", sizes}};
}

Json call_sites_json(const Run& run) {
  const KnownWaits waits_known(run);
  Json sites = Json::array();
  for (const SiteFigures& figures : run.sites) {
    Json& site = sites.emplace_back(site_json(run, figures.site));
    site["path"] = run.job->paths.callers_on(figures.site.path);
    site["calls"] = figures.calls;
    site["seconds"] = seconds(figures.time);
    site["waits_s"] = waits_json(waits_known, figures.waits);
  }
  return sites;
}

Json ranks_json(const Run& run) {
  const KnownWaits waits_known(run);
  Json ranks = Json::array();
  for (const RankFigures& rank : run.ranks) {
    const auto& binding = run.job->ranks[rank.rank].binding;
    ranks.push_back({{"rank", rank.rank},
                     {"host", known_if(run.job->hosts_known, run.host_of(rank.rank))},
                     {"cpus", binding ? Json(binding->text) : Json()},
                     {"calls", rank.calls},
                     {"init_s", known_if(rank.initialized, seconds(rank.init_time()))},
                     {"compute_s", seconds(rank.compute)},
                     {"communication_s", seconds(rank.communication)},
                     {"file_io_s", seconds(rank.file_io)},
                     {"cpu_wait_s", known_if(rank.sampled, seconds(rank.scheduling.queued))},
                     {"asleep_s", known_if(rank.sampled, seconds(rank.scheduling.asleep))},
                     {"waiting_s", known_if(waits_known.messages, seconds(rank.waited))},
                     {"waits_s", waits_json(waits_known, rank.waits)},
                     {"critical_path_s", known_if(waits_known.messages, seconds(rank.critical))},
                     {"bytes_sent", rank.sent},
                     {"bytes_received", rank.received}});
  }
  return ranks;
}

Json critical_path_json(const Run& run) {
  Json path = Json::array();
  for (const CriticalWork& work : run.critical_work) {
    path.push_back({{"rank", work.rank},
                    {"seconds", seconds(work.time)},
                    {"before", work.before_end ? Json() : site_json(run, work.site)}});
  }
  return path;
}

Json unfinished_json(const Run& run) {
  Json calls = Json::array();
  for (const Unfinished& unfinished : run.unfinished) {
    Json& call = calls.emplace_back(site_json(run, unfinished.site));
    call["rank"] = unfinished.rank;
    call["since_s"] = seconds(unfinished.since - run.start);
    call["waiting_for"] = unfinished.known_awaited();
    call["any_source"] = unfinished.any_source;
  }
  return calls;
}

Json quality_json(const Run& run) {
  Json quality = {{"events", run.sum(&RankFigures::events)}};
  for (const auto& [key, count] : oddities_of(run)) quality[std::string(key)] = count;
  return quality;
}

Json efficiency_json(const Run& run) {
  const bool known = shows_waits(run);
  return {{"parallel", run.efficiency.parallel},
          {"load_balance", run.efficiency.load_balance},
          {"serialization", known_if(known, run.efficiency.serialization)},
          {"transfer", known_if(known, run.efficiency.transfer)}};
}

}  // namespace

Json report_json(const Report& report) {
  const Run& run = report.run;
  Json json = {{"verdict", report.verdict},
               {"ranks", run.job->ranks.size()},
               {"hosts", or_null(run.job->known_hosts())},
               {"complete", is_complete(run)},
               {"wall_s", seconds(run.whole_wall())},
               {"init_s", {{"mean", or_null(report.init_mean)}, {"max", or_null(report.init_max)}}},
               {"compute_s", report.compute},
               {"communication_s", report.communication},
               {"comm_comp_ratio", or_null(report.ratio)},
               {"causes_s", views::to_json(run.causes)},
               {"findings", views::to_json(report.findings)},
               {"waits_s", waits_json(KnownWaits(run), run.sum(&RankFigures::waits))},
               {"efficiency", efficiency_json(run)},
               {"messages", messages_json(run)},
               {"links",
                {{"within_host", views::to_json(run.links.local)},
                 {"between_hosts", views::to_json(run.links.network)}}},
               {"program", text_or_null(run.job->program)},
               {"launcher", text_or_null(run.job->launcher_name)},
               {"mpi_library", text_or_null(run.job->mpi_library)},
               {"recorder_s", or_null(recorder_seconds(run))},
               {"recorder_storage_s", seconds(run.lost_to_trace_storage)},
               {"timeline_ends_s", run.clipped_at ? Json(seconds(*run.clipped_at)) : Json()},
               {"unfinished", unfinished_json(run)},
               {"quality", quality_json(run)}};
  if (run.clipped_at) json["causes_s"]["untraced"] = seconds(run.untraced);
  // Apart, because an initializer list would copy these large parts.
  json["functions"] = functions_json(report);
  json["call_sites"] = call_sites_json(run);
  json["critical_path"] = known_if(shows_waits(run), critical_path_json(run));
  json["per_rank"] = ranks_json(run);
  if (const auto& check = report.link_check) {
    json["link"] = {{"limit_bytes_per_s", check->limit},
                    {"achieved_bytes_per_s", or_null(check->achieved)},
                    {"one_host", check->one_host},
                    {"exceeds_link", check->exceeds},
                    {"explanation", check->explanation}};
  }
  return json;
}

}  // namespace mpiwhy
