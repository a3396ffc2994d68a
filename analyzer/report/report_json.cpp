#include <tbb/parallel_for.h>

#include "analyzer/model/cores.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/model/transport.hpp"
#include "analyzer/report/gpu_sections.hpp"
#include "analyzer/report/report.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/views/json.hpp"
#include "analyzer/wording/hangs.hpp"

namespace mpiwhy {
namespace {

using views::Json, views::or_null, views::text_or_null;

Json known_if(bool known, Json value) { return known ? std::move(value) : Json(); }

struct Member {
  const char* key;
  mutable Json value;  // to be moved out of a list
};

// For the objects of each rank. The library's own initializer lists first make an array of each member.
Json object_of(std::initializer_list<Member> members) {
  Json json = Json::object();
  auto& object = json.get_ref<Json::object_t&>();
  object.reserve(members.size());
  for (const Member& member : members) object.emplace_back(member.key, std::move(member.value));
  return json;
}

// Which waits the trace has the records for.
struct KnownWaits {
  explicit KnownWaits(const Run& run)
      : messages(shows_waits(run)), collectives(shows_collective_waits(run)) {}
  bool messages, collectives;
};

Json waits_json(const KnownWaits& known, const Waits& waits) {
  return object_of({{"late_sender", known_if(known.messages, seconds(waits.late_sender))},
                    {"late_receiver", known_if(known.messages, seconds(waits.late_receiver))},
                    {"collective", known_if(known.collectives, seconds(waits.collective))}});
}

Json seconds_or_null(std::optional<Time> time) { return time ? Json(seconds(*time)) : Json(); }

Json site_json(const Run& run, Site site) {
  Json json = {{"function", run.function_of(site)}};
  json.update(views::to_json(run.job->paths.place_of(site.path)));
  return json;
}

Json code_json(const Report& report) {
  Json list = Json::array();
  for (const FunctionSpread& code : report.code) {
    const bool has_source = code.place->line != 0;
    list.push_back({{"name", code.name},
                    {"library", text_or_null(code.library)},
                    {"kind", words_of(code.kind).name},
                    {"file", known_if(has_source, code.place->file)},
                    {"line", known_if(has_source, code.place->line)},
                    {"mean_s", code.seconds},
                    {"max_s", code.most}});
  }
  return list;
}

Json files_json(const Run& run) {
  Json files = Json::array();
  for (const FileShare& file : run.files) {
    files.push_back({{"path", file.path},
                     {"count", file.count},
                     {"ranks", file.ranks},
                     {"read_bytes", std::llround(file.read_bytes)},
                     {"written_bytes", std::llround(file.written_bytes)},
                     {"seconds", file.seconds},
                     {"estimated", file.is_estimate},
                     {"collective", known_if(file.transfers > 0, file.is_mostly_collective())},
                     {"mpi_io_calls", known_if(file.is_mpi_io, file.transfers)},
                     {"collective_calls", known_if(file.is_mpi_io, file.collective_transfers)}});
  }
  return files;
}

// Here time counts where it was spent, not where it is charged.
Json libraries_json(const Run& run) {
  std::map<std::string, Time> times;
  for (const StackTime& stack : run.profile.stacks) {
    if (!stack.is_asleep()) times[run.job->paths.place_of(stack.path).library] += stack.time;
  }
  std::vector<std::pair<std::string, std::string>> libraries(run.job->libraries.begin(),
                                                             run.job->libraries.end());
  std::ranges::stable_sort(libraries, std::greater(),
                           [&](const auto& library) { return times[library.first]; });
  Json list = Json::array();
  for (const auto& [path, build_id] : libraries) {
    list.push_back({{"name", path.substr(path.rfind('/') + 1)},
                    {"path", path},
                    {"build_id", text_or_null(build_id)},
                    {"mean_s", known_if(run.has_profile(),
                                        seconds(times[path]) / static_cast<double>(run.ranks.size()))}});
  }
  return list;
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
          {"network_bytes", or_null(message_bytes_between_hosts(run))},
          {"unmatched", quality.unmatched_sends + quality.unmatched_receives},
          {"sizes", sizes}};
}

Json links_json(const Run& run) {
  Json hosts = Json::array(), groups = Json::array();
  const auto& shared = run.fabric.shared;
  for (std::size_t host = 0; host < run.fabric.hosts.size(); ++host) {
    const HostLink& link = run.fabric.hosts[host];
    const std::string& name = run.job->hosts[host].name;
    hosts.push_back({{"host", name},
                     {"bytes", link.all().sent + link.all().received},
                     {"bytes_sent", link.all().sent},
                     {"bytes_received", link.all().received},
                     {"bytes_per_s", or_null(link.shown)}});
    if (shared && !shared->group_of_host.empty()) groups[shared->group_of_host[host]].push_back(name);
  }
  return {{"within_host", views::to_json(run.links.local)},
          {"between_hosts", views::to_json(run.links.network)},
          {"hosts", known_if(run.job->hosts_known, hosts)},
          {"shared", shared ? Json{{"bytes_per_s", shared->rate}, {"groups", groups}} : Json()}};
}

Json topology_json(const Run& run) {
  const auto count_of = [](const std::map<std::uint32_t, std::uint32_t>& first_cpu_of) {
    return known_if(!first_cpu_of.empty(), std::ranges::count_if(first_cpu_of, [](const auto& entry) {
      return entry.first == entry.second;
    }));
  };
  Json hosts = Json::array();
  for (const Host& host : run.job->hosts) {
    hosts.push_back({{"host", host.name},
                     {"sockets", count_of(host.socket_of)},
                     {"numa_nodes", count_of(host.numa_node_of)},
                     {"cores", or_null(host.cores)},
                     {"cpus", or_null(host.cpus)},
                     {"cpuset", host.cpuset ? Json(host.cpuset->text) : Json()}});
  }
  return known_if(run.job->hosts_known, hosts);
}

Json call_sites_json(const Run& run) {
  const KnownWaits waits_known(run);
  Json sites = Json::array();
  for (const SiteFigures& figures : run.sites) {
    Json& site = sites.emplace_back(site_json(run, figures.site));
    site["path"] = run.job->paths.callers_on(figures.site.path);
    const auto outer = run.told_apart_by.find(figures.site);
    site["via"] =
        outer == run.told_apart_by.end() ? Json() : views::to_json(run.job->paths.places[outer->second]);
    site["calls"] = figures.calls;
    site["seconds"] = seconds(figures.time);
    site["waits_s"] = waits_json(waits_known, figures.waits);
  }
  return sites;
}

Json ranks_json(const Run& run) {
  const KnownWaits waits_known(run);
  Json::array_t ranks(run.ranks.size());
  tbb::parallel_for(std::size_t{0}, ranks.size(), [&](std::size_t i) {
    const RankFigures& rank = run.ranks[i];
    const Process& process = run.job->ranks[rank.rank];
    const auto& binding = process.binding;
    ranks[i] = object_of({{"rank", rank.rank},
                          {"host", known_if(run.job->hosts_known, run.host_of(rank.rank))},
                          {"cpus", binding ? Json(binding->text) : Json()},
                          {"calls", rank.calls},
                          {"init_s", known_if(rank.initialized, seconds(rank.init_time()))},
                          {"compute_s", seconds(own_compute(rank))},
                          {"gpu_wait_s", known_if(run.has_profile(), seconds(rank.gpu.waited))},
                          {"communication_s", seconds(own_communication(run, rank))},
                          {"file_io_s", seconds(rank.file_io)},
                          {"cpu_wait_s", known_if(rank.sampled, seconds(rank.scheduling.queued))},
                          {"asleep_s", known_if(rank.sampled, seconds(rank.scheduling.asleep))},
                          {"waiting_s", known_if(waits_known.messages, seconds(rank.waited))},
                          {"waits_s", waits_json(waits_known, rank.waits)},
                          {"critical_path_s", known_if(waits_known.messages, seconds(rank.critical))},
                          {"bytes_sent", rank.sent},
                          {"bytes_received", rank.received},
                          {"threads", known_if(rank.work.sampled, rank.work.threads)},
                          {"system_s", seconds_or_null(process.system_time)},
                          {"page_faults", or_null(process.page_faults)},
                          {"peak_memory_bytes", or_null(process.peak_memory_bytes)},
                          {"read_bytes", known_if(rank.kernel.knows_io, rank.kernel.read_bytes)},
                          {"written_bytes", known_if(rank.kernel.knows_io, rank.kernel.written_bytes)}});
  });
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
    call["since_s"] = seconds(run.since_start(unfinished.since));
    call["waiting_for"] = unfinished.known_awaited();
    call["any_source"] = unfinished.any_source;
  }
  return calls;
}

Json periods_json(const Run& run) {
  Json periods = Json::array();
  for (const Period& period : run.course.periods) {
    periods.push_back({{"from_s", seconds(run.since_start(period.when.begin))},
                       {"to_s", seconds(run.since_start(period.when.end))},
                       {"causes_s", views::to_json(period.causes)}});
  }
  return periods;
}

Json step_json(const Run& run) {
  const auto& step = run.course.step;
  if (!step) return {};
  return {{"seconds", seconds(step->length)}, {"count", step->count}, {"before", site_json(run, step->site)}};
}

Json hang_json(const Run& run, const std::optional<Hang>& hang) {
  if (!hang) return {};
  std::vector<Rank> cycle;
  if (hang->kind == Hang::Kind::cycle)
    std::ranges::transform(hang->calls, std::back_inserter(cycle), &Unfinished::rank);
  return {{"kind", hang->kind == Hang::Kind::outside_mpi ? "outside_mpi" : "deadlock"},
          {"ranks", hang->ranks},
          {"for_s", seconds(hang->standstill.length())},
          {"cycle", cycle},
          {"mismatched_collectives", hang->kind == Hang::Kind::mismatched_collectives},
          {"explanation", wording::sentences_for(run, *hang).evidence}};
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
               {"state", run.running        ? "running"
                         : ended_early(run) ? "killed"
                                            : "finished"},
               {"hang", hang_json(report.run, report.hang)},
               {"estimated", run.estimate.has_value()},
               {"wall_s", seconds(run.whole_wall())},
               {"launch_s", seconds_or_null(run.launch)},
               {"cores", {{"given", or_null(run.job->cpus_given)}, {"busy", or_null(cpus_busy(run))}}},
               {"init_s", {{"mean", or_null(report.init_mean)}, {"max", or_null(report.init_max)}}},
               {"compute_s", report.compute},
               {"communication_s", report.communication},
               {"comm_comp_ratio", or_null(report.ratio)},
               {"causes_s", views::to_json(run.causes)},
               {"findings", views::to_json(report.findings)},
               {"periods", periods_json(run)},
               {"step", step_json(run)},
               {"waits_s", waits_json(KnownWaits(run), run.sum(&RankFigures::waits))},
               {"efficiency", efficiency_json(run)},
               {"messages", messages_json(run)},
               {"links", links_json(run)},
               {"topology", topology_json(run)},
               {"program", text_or_null(run.job->program)},
               {"launcher", text_or_null(run.job->launcher_name)},
               {"mpi_library", text_or_null(run.job->mpi_library)},
               {"recorder_s", or_null(recorder_seconds(run))},
               {"recorder_loss_s", seconds_or_null(run.lost_to_recorder)},
               {"recorder_storage_s", seconds(run.lost_to_trace_storage)},
               {"timeline_ends_s", seconds_or_null(run.clipped_at)},
               {"unfinished", unfinished_json(run)},
               {"quality", quality_json(run)}};
  if (run.clipped_at)
    json["causes_s"]["untraced"] = run.causes.or_zero(Cause::untraced) + seconds(run.untraced);
  // Apart, because an initializer list would copy these large parts.
  json["places"] = views::to_json(report.places);
  json["files"] = files_json(run);
  json["gpus"] = gpus_json(run);
  json["functions"] = functions_json(report);
  json["code"] = known_if(run.has_profile(), code_json(report));
  json["code_kinds_s"] = Json();
  for (const auto& [kind, time] : code_by_kind(run)) json["code_kinds_s"][words_of(kind).name] = time;
  json["libraries"] = known_if(!run.job->libraries.empty(), libraries_json(run));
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
