#include "analyzer/report/detail_sections.hpp"

#include "analyzer/model/transport.hpp"
#include "analyzer/report/gpu_sections.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/phrases.hpp"
#include "analyzer/wording/places.hpp"

namespace mpiwhy {
namespace {

using views::Cell, views::count_cell, views::Facts, views::Section, views::Table;

Cell time_cell(Time time, bool known = true) {
  return views::seconds_cell(known ? std::optional(seconds(time)) : std::nullopt);
}
Cell size_cell(std::uint64_t bytes) { return views::bytes_cell(static_cast<double>(bytes)); }
Cell rank_cell(Rank rank) { return {std::to_string(rank), rank}; }

Section all_places_section(const Report& report) {
  Table table{{"Place", "Time", "Doing", "Limited by", "Ranks"}};
  for (const PlaceShare& place : std::span(report.places).first(std::min(most_rows, report.places.size()))) {
    const ActivityShare* doing = place.activity();
    table.rows.push_back(
        {{wording::name_of(place)},
         views::seconds_cell(place.seconds),
         {std::string(doing ? words_of(doing->activity).phrase : views::unknown_figure)},
         {std::string(place.limit == Limit::unknown ? views::unknown_figure : words_of(place.limit).phrase)},
         {words::ranges(place.ranks)}});
  }
  return {"Places on the critical path", {table}};
}

Section files_section(const Run& run) {
  Table table{{"File", "Files", "Ranks", "Read", "Written", "Time", "How"}, {}, 3};
  for (const FileShare& file : run.files) {
    const std::string calls = words::counted(file.transfers, "MPI-IO call");
    const std::string how =
        !file.is_mpi_io                  ? "estimated"
        : file.collective_transfers == 0 ? calls + ", not collective"
        : file.collective_transfers == file.transfers
            ? calls + ", collective"
            : fmt::format("{}, {} collective", calls, words::number(file.collective_transfers));
    table.rows.push_back({{file.path},
                          count_cell(file.count),
                          {words::ranges(file.ranks)},
                          views::bytes_cell(file.read_bytes),
                          views::bytes_cell(file.written_bytes),
                          views::seconds_cell(file.seconds),
                          {how}});
  }
  return {"Files, with the time of the rank that needed most", {table}};
}

Section periods_section(const Run& run) {
  Table table{{"From", "To", "MPI calls a second", "Computing", "Largest loss"}};
  for (const Period& period : run.course.periods) {
    const double length = seconds(period.when.length());
    const Cause worst = *std::ranges::max_element(all_causes, {}, [&](Cause cause) {
      return cause == Cause::compute ? -1 : period.causes.or_zero(cause);
    });
    table.rows.push_back({time_cell(run.since_start(period.when.begin)),
                          time_cell(run.since_start(period.when.end)),
                          count_cell(std::llround(period.calls / length)),
                          views::percent_cell(period.causes.or_zero(Cause::compute) / length),
                          {fmt::format("{}, {}", words_of(worst).label,
                                       words::percent(period.causes.or_zero(worst) / length))}});
  }
  return {"Periods of the run", {table}, true};
}

Section ranks_section(const Run& run) {
  Table table{
      {"Rank", "Host", "CPUs", "Compute", "CPU contention", "Blocked", "In MPI", "Moving data", "Waiting"}};
  std::vector<const RankFigures*> shown;
  for (const RankFigures& rank : run.ranks) shown.push_back(&rank);
  const bool many = shown.size() > table.terminal_rows;
  if (many) std::ranges::stable_sort(shown, std::greater(), &RankFigures::useful);
  shown.resize(std::min(shown.size(), most_rows));
  const bool waits = shows_waits(run);
  for (const RankFigures* rank : shown) {
    const auto& binding = run.job->ranks[rank->rank].binding;
    StateTimes times = states_of(*rank, run.start);
    table.rows.push_back({rank_cell(rank->rank),
                          {run.host_of(rank->rank)},
                          {binding ? binding->text : std::string(views::unknown_figure)},
                          time_cell(rank->useful),
                          time_cell(time_in(times, Cause::cpu_contention), rank->sampled),
                          time_cell(time_in(times, Cause::blocked), rank->sampled),
                          time_cell(own_communication(run, *rank) + rank->file_io),
                          time_cell(time_in(times, Cause::local_communication) +
                                    time_in(times, Cause::network) + time_in(times, Cause::mpi_io)),
                          time_cell(time_in(times, waiting_in_mpi), waits)});
    if (recording_of(run) > 0) table.rows.back().push_back(time_cell(rank->recorder));
    if (run.job->uses_gpus) table.rows.back().push_back(time_cell(rank->gpu.waited, run.has_profile()));
  }
  if (recording_of(run) > 0) table.columns.emplace_back("Recording");
  if (run.job->uses_gpus) table.columns.emplace_back("GPU wait");
  std::string text =
      "Each rank's own time between MPI_Init and MPI_Finalize. The time in MPI has moving data and waiting, "
      "and any CPU contention in its calls. Waiting lasts until another rank "
      "arrives: the causes above count it under whatever held that rank up.";
  if (run.causes[Cause::hang]) text += " The waiting that never ended is left out.";
  if (run.job->uses_gpus) text += " The GPU wait is a part of compute.";
  const auto [least, most] = std::ranges::minmax(run.ranks, {}, &RankFigures::useful);
  if (many)
    text += fmt::format(
        " Compute runs from {} (rank {}) to {} (rank {}). The busiest ranks come first; --format json has "
        "all.",
        phrases::time(least.useful), least.rank, phrases::time(most.useful), most.rank);
  return {"Ranks", {views::Paragraph{text}, table}};
}

Section code_section(const Report& report) {
  const std::map<CodeKind, double> by_kind = code_by_kind(report.run);
  double total = 0;
  Table table{{"Function", "Library", "Mean", "Busiest rank"}};
  for (const FunctionSpread& code : report.code) {
    total += code.seconds;
    if (table.rows.size() < most_rows)
      table.rows.push_back(
          {{code.name}, {code.library}, views::seconds_cell(code.seconds), views::seconds_cell(code.most)});
  }
  std::vector<std::pair<CodeKind, double>> kinds(by_kind.begin(), by_kind.end());
  std::ranges::stable_sort(kinds, std::greater(), &std::pair<CodeKind, double>::second);
  Facts facts;
  for (const auto& [kind, time] : kinds) {
    facts.lines.emplace_back(words::capitalized(std::string(words_of(kind).phrase)),
                             fmt::format("{} ({})", words::seconds(time), words::percent(time / total)));
  }
  return {report.run.job->recorded_by_mpiwhy ? "Computing, per rank, from samples"
                                             : "Computing, per rank, by region",
          {facts, table}};
}

Section kernel_section(const Run& run) {
  Table table{{"Rank", "Threads", "In the kernel", "Page faults", "Peak memory", "Read", "Written"}, {}, 4};
  std::vector<const RankFigures*> shown;
  for (const RankFigures& rank : run.ranks) shown.push_back(&rank);
  if (shown.size() > table.terminal_rows)
    std::ranges::stable_sort(shown, std::greater(), [&](const RankFigures* rank) {
      return run.job->ranks[rank->rank].system_time.value_or(Time{});
    });
  shown.resize(std::min(shown.size(), most_rows));
  for (const RankFigures* rank : shown) {
    const Process& process = run.job->ranks[rank->rank];
    const auto bytes = [&](std::uint64_t count) {
      return rank->kernel.knows_io ? size_cell(count) : views::bytes_cell(std::nullopt);
    };
    table.rows.push_back({rank_cell(rank->rank), count_cell(rank->work.threads),
                          time_cell(process.system_time.value_or(Time{}), process.system_time.has_value()),
                          count_cell(process.page_faults), views::bytes_cell(process.peak_memory_bytes),
                          bytes(rank->kernel.read_bytes), bytes(rank->kernel.written_bytes)});
  }
  return {"The kernel, memory and files, MPI's share included", {table}};
}

Section functions_section(const Report& report) {
  std::vector<std::pair<std::string, FunctionFigures>> functions(report.functions.begin(),
                                                                 report.functions.end());
  std::ranges::stable_sort(functions, std::greater(), [](const auto& entry) { return entry.second.time; });
  Table table{{"Function", "Calls", "Time", "Per call", "Sent", "Received"}};
  for (const auto& [name, figures] : functions) {
    table.rows.push_back({{name},
                          count_cell(figures.calls),
                          time_cell(figures.time),
                          time_cell(figures.time / std::max<std::uint64_t>(figures.calls, 1)),
                          size_cell(figures.sent),
                          size_cell(figures.received)});
  }
  return {"Functions, summed over ranks", {table}};
}

Section sites_section(const Run& run) {
  Table table{{"Function", "Called from", "Calls", "Time", "For sender", "For receiver", "For all"}};
  const bool waits = shows_waits(run);
  const bool collective_waits = shows_collective_waits(run);
  for (const SiteFigures& site : std::span(run.sites).first(std::min(most_rows, run.sites.size()))) {
    const std::string place = phrases::place(run, site.site);
    table.rows.push_back({{run.function_of(site.site)},
                          {place.empty() ? std::string(views::unknown_figure) : place},
                          count_cell(site.calls),
                          time_cell(site.time),
                          time_cell(site.waits.late_sender, waits),
                          time_cell(site.waits.late_receiver, waits),
                          time_cell(site.waits.collective, collective_waits)});
  }
  return {"Call sites, summed over ranks",
          {views::Paragraph{"The last columns are the parts of the time that a call waited: for a message's "
                            "sender, for its receiver, or for all ranks to enter a collective."},
           table}};
}

Section messages_section(const Run& run) {
  const auto totals = [](const SizeHistogram& sizes, std::uint64_t collectives, std::uint64_t bytes,
                         const LinkFit& link) {
    std::vector<std::string> kinds;
    if (const auto messages = totals_of(sizes).count) kinds.push_back(words::counted(messages, "message"));
    if (collectives > 0) kinds.push_back(words::counted(collectives, "collective"));
    if (kinds.empty() && bytes == 0) return std::string("no messages");
    std::string text = phrases::size(bytes) + (kinds.empty() ? "" : " in " + words::list(kinds));
    if (link.latency) text += "; latency " + words::seconds(*link.latency);
    if (link.bandwidth) text += "; " + words::bit_rate(*link.bandwidth);
    return text;
  };
  const bool hosts = run.job->hosts_known;
  Facts facts{
      {{hosts ? "Within hosts" : "All",
        totals(run.traffic.local, run.traffic.collectives - run.traffic.network_collectives,
               totals_of(run.traffic.local).bytes + run.traffic.local_collective_bytes, run.links.local)}}};
  if (hosts)
    facts.lines.emplace_back("Between hosts", totals(run.traffic.network, run.traffic.network_collectives,
                                                     network_bytes_of(run), run.links.network));

  Table table{{"Size from", "Messages", "Bytes", "Of those, between hosts"}, {}, run.traffic.local.size()};
  for (std::size_t i = 0; i < run.traffic.local.size(); ++i) {
    const SizeClass& local = run.traffic.local[i];
    const SizeClass& network = run.traffic.network[i];
    if (local.count + network.count == 0) continue;
    table.rows.push_back({size_cell((1ULL << i) / 2), count_cell(local.count + network.count),
                          size_cell(local.bytes + network.bytes),
                          hosts ? size_cell(network.bytes) : views::bytes_cell(std::nullopt)});
  }
  if (table.rows.empty()) return {"Messages", {facts}};
  return {"Messages", {facts, table}};
}

Section efficiency_section(const Run& run) {
  Facts facts;
  const auto add = [&](const char* name, double value, const char* meaning) {
    facts.lines.emplace_back(name, fmt::format("{}: {}", words::percent(value), meaning));
  };
  add("Parallel efficiency", run.efficiency.parallel,
      "the share of the time that the mean rank is outside MPI");
  add("Load balance", run.efficiency.load_balance,
      "the mean rank's time outside MPI, as a share of the longest");
  if (shows_waits(run)) {
    add("Concurrency", run.efficiency.serialization,
        "that longest time, as a share of a run with instant messages");
    add("Transfer", run.efficiency.transfer, "such a run, as a share of this one");
  }
  return {"Efficiency between MPI_Init and MPI_Finalize; 100% is best", {facts}};
}

Section critical_path_section(const Run& run) {
  Table table{{"Rank", "On the critical path", "Its longest work there leads to"}, {}, 5};
  std::vector<const RankFigures*> shown;
  for (const RankFigures& rank : run.ranks) {
    if (rank.critical > Time{}) shown.push_back(&rank);
  }
  std::ranges::stable_sort(shown, std::greater(), &RankFigures::critical);
  shown.resize(std::min(shown.size(), most_rows));
  for (const RankFigures* rank : shown) {
    const auto work = std::ranges::find(run.critical_work, rank->rank, &CriticalWork::rank);
    table.rows.push_back({rank_cell(rank->rank),
                          time_cell(rank->critical),
                          {work == run.critical_work.end() ? std::string(views::unknown_figure)
                           : work->before_end              ? "its end"
                                                           : phrases::call(run, work->site)}});
  }
  return {"Critical path",
          {views::Paragraph{"The chain of work and messages that the end of the run waited for."}, table}};
}

Section quality_section(const Run& run) {
  Facts facts{{{"Events", words::number(run.sum(&RankFigures::events))}}};
  if (const auto cost = recorder_seconds(run))
    facts.lines.emplace_back("Recorder's own cost", fmt::format("about {} a rank", words::seconds(*cost)));
  bool clean = true;
  for (const auto& [key, count] : oddities_of(run)) {
    if (count == 0) continue;
    std::string label(key);
    std::ranges::replace(label, '_', ' ');
    facts.lines.emplace_back(words::capitalized(label), words::number(count));
    clean = false;
  }
  if (clean) facts.lines.emplace_back("Unmatched, missing or out of order", "nothing");
  return {"Trace quality", {facts}};
}

}  // namespace

views::Sections detail_sections(const Report& report) {
  const Run& run = report.run;
  views::Sections sections;
  const auto add_detail = [&](Section section) {
    sections.emplace_back(std::move(section)).is_detail = true;
  };
  if (run.course.periods.size() > 1) add_detail(periods_section(run));
  if (!report.places.empty()) add_detail(all_places_section(report));
  if (!run.files.empty()) add_detail(files_section(run));
  if (run.has_profile()) add_detail(code_section(report));
  for (Section& section : gpu_sections(run)) add_detail(std::move(section));
  add_detail(ranks_section(run));
  if (run.job->ranks[run.ranks[0].rank].system_time) add_detail(kernel_section(run));
  add_detail(functions_section(report));
  add_detail(sites_section(run));
  add_detail(messages_section(run));
  add_detail(efficiency_section(run));
  if (shows_waits(run)) add_detail(critical_path_section(run));
  add_detail(quality_section(run));
  return sections;
}

}  // namespace mpiwhy
