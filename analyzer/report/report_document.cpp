#include <filesystem>

#include "analyzer/findings/caveats.hpp"
#include "analyzer/findings/phrases.hpp"
#include "analyzer/report/report.hpp"

namespace mpiwhy {
namespace {

using views::Cell, views::count_cell, views::Facts, views::Section, views::Table;

// A page stays small at any size; JSON has every row.
constexpr std::size_t most_rows = 500;

Cell time_cell(Time time, bool known = true) {
  return views::seconds_cell(known ? std::optional(seconds(time)) : std::nullopt);
}
Cell size_cell(std::uint64_t bytes) { return views::bytes_cell(static_cast<double>(bytes)); }
Cell rank_cell(Rank rank) { return {std::to_string(rank), rank}; }

Facts summary_facts(const Report& report) {
  const Run& run = report.run;
  std::string job = words::counted(run.job->ranks.size(), "rank");
  if (const auto hosts = run.job->known_hosts()) job += " on " + words::counted(*hosts, "host");
  for (const std::string& value :
       {std::filesystem::path(run.job->program).filename().string(), run.job->launcher_name,
        run.job->mpi_library.substr(0, run.job->mpi_library.find(','))}) {
    if (!value.empty() && value != "none") job += ", " + value;
  }
  Facts facts{{{"Job", job}, {"Wall time", phrases::time(run.whole_wall())}}};
  if (run.clipped_at) facts.lines.emplace_back("Of that, in the timeline", phrases::time(run.wall));
  facts.lines.emplace_back("MPI_Init",
                           report.init_mean && report.init_max
                               ? fmt::format("{} (slowest rank {})", words::seconds(*report.init_mean),
                                             words::seconds(*report.init_max))
                               : "not in the trace");
  facts.lines.emplace_back(
      "Communication/computation",
      fmt::format(
          "{} ({} in MPI, {} outside, per rank)",
          report.ratio ? fmt::format("{:.{}f}", *report.ratio, *report.ratio < 0.1 ? 3 : 2) : "unknown",
          words::seconds(report.communication), words::seconds(report.compute)));
  if (report.link_check) facts.lines.emplace_back("Link", report.link_check->explanation);
  return facts;
}

Section unfinished_section(const Run& run) {
  Table table{{"Rank", "Was in", "Since", "Waiting for"}};
  for (const Unfinished& call : std::span(run.unfinished).first(std::min(most_rows, run.unfinished.size()))) {
    const std::vector<Rank> awaited = call.known_awaited();
    std::string whom = call.any_source ? "any rank" : awaited.empty() ? "not known" : words::ranks(awaited);
    if (!call.any_source && call.awaited_count >= call.awaited.size()) whom += ", at least";
    table.rows.push_back(
        {rank_cell(call.rank), {phrases::call(run, call.site)}, time_cell(call.since - run.start), {whom}});
  }
  std::vector<Rank> outside;
  for (const RankFigures& rank : run.ranks) {
    if (!rank.finalized && !std::ranges::binary_search(run.unfinished, rank.rank, {}, &Unfinished::rank))
      outside.push_back(rank.rank);
  }
  Section section{"Where the job stopped", {table}};
  if (!outside.empty()) {
    section.blocks.emplace_back(
        views::Paragraph{fmt::format("Outside MPI: {}.", phrases::ranks_on_hosts(run, outside))});
  }
  return section;
}

Section ranks_section(const Run& run) {
  Table table{{"Rank", "Host", "CPUs", "Compute", "In MPI", "Waiting", "Late send", "Late recv", "Collective",
               "No CPU", "Asleep"}};
  std::vector<const RankFigures*> shown;
  for (const RankFigures& rank : run.ranks) shown.push_back(&rank);
  const bool many = shown.size() > table.terminal_rows;
  if (many) std::ranges::stable_sort(shown, std::greater(), &RankFigures::compute);
  shown.resize(std::min(shown.size(), most_rows));
  const bool waits = shows_waits(run);
  const bool collective_waits = shows_collective_waits(run);
  for (const RankFigures* rank : shown) {
    const auto& binding = run.job->ranks[rank->rank].binding;
    table.rows.push_back({rank_cell(rank->rank),
                          {run.host_of(rank->rank)},
                          {binding ? binding->text : std::string(views::unknown_figure)},
                          time_cell(rank->compute),
                          time_cell(rank->communication + rank->file_io),
                          time_cell(rank->waited, waits),
                          time_cell(rank->waits.late_sender, waits),
                          time_cell(rank->waits.late_receiver, waits),
                          time_cell(rank->waits.collective, collective_waits),
                          time_cell(rank->scheduling.queued, rank->sampled),
                          time_cell(rank->scheduling.asleep, rank->sampled)});
  }
  if (!many) return {"Ranks", {table}};
  const auto [least, most] = std::ranges::minmax(run.ranks, {}, &RankFigures::compute);
  const std::string spread = fmt::format(
      "Time outside MPI runs from {} (rank {}) to {} (rank {}). The busiest ranks come first; --format json "
      "has all.",
      phrases::time(least.compute), least.rank, phrases::time(most.compute), most.rank);
  return {"Ranks", {views::Paragraph{spread}, table}};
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
  Table table{{"Function", "Called from", "Calls", "Time", "Late send", "Late recv", "Collective"}};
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
  return {"Call sites, summed over ranks", {table}};
}

Section messages_section(const Run& run) {
  const auto totals = [](const SizeHistogram& sizes, const LinkFit& link) {
    const SizeClass sum = totals_of(sizes);
    std::string text = fmt::format("{}, {}", words::counted(sum.count, "message"), phrases::size(sum.bytes));
    if (link.latency) text += "; latency " + words::seconds(*link.latency);
    if (link.bandwidth) text += fmt::format("; {}/s", words::bytes(*link.bandwidth));
    return text;
  };
  const bool hosts = run.job->hosts_known;
  Facts facts{{{hosts ? "Within hosts" : "All", totals(run.traffic.local, run.links.local)}}};
  if (hosts) facts.lines.emplace_back("Between hosts", totals(run.traffic.network, run.links.network));
  facts.lines.emplace_back("Collectives", words::number(run.traffic.collectives));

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
  const Efficiency& pop = run.efficiency;
  Facts facts{{{"Parallel efficiency", words::percent(pop.parallel)},
               {"Load balance", words::percent(pop.load_balance)}}};
  if (!shows_waits(run)) return {"POP efficiencies", {facts}};
  facts.lines.emplace_back("Serialization", words::percent(pop.serialization));
  facts.lines.emplace_back("Transfer", words::percent(pop.transfer));
  Table path{{"Rank", "On the critical path", "On the way to"}, {}, 5};
  for (const CriticalWork& work : run.critical_work) {
    path.rows.push_back({rank_cell(work.rank),
                         time_cell(work.time),
                         {work.before_end ? "its end" : phrases::call(run, work.site)}});
  }
  return {"POP efficiencies and critical path", {facts, path}};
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

views::Document report_document(const Report& report) {
  const Run& run = report.run;
  views::Document document{"mpiwhy report: " + run.name, report.verdict, {{"", {summary_facts(report)}}}};
  std::vector<Section>& sections = document.sections;
  if (!run.unfinished.empty()) sections.push_back(unfinished_section(run));
  sections.push_back({"Where the wall time went", {views::CauseBars{{{run.name, run.causes}}}}});
  if (!report.findings.empty())
    sections.push_back({"Findings", {views::Findings{report.findings, seconds(run.wall)}}});
  sections.insert(sections.end(), {ranks_section(run), functions_section(report), sites_section(run),
                                   messages_section(run), efficiency_section(run), quality_section(run)});
  return document;
}

}  // namespace mpiwhy
