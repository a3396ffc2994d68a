#include "analyzer/model/words.hpp"
#include "analyzer/summary/summary.hpp"
#include "analyzer/views/json.hpp"
#include "analyzer/views/render.hpp"
#include "analyzer/wording/places.hpp"

namespace mpiwhy::summary {
namespace {

using views::Json, views::or_null;

Json only(const Json& object, std::initializer_list<const char*> keys) {
  Json kept;
  for (const char* key : keys) kept[key] = object.at(key);
  return kept;
}

Json job_json(const JobRow& job) {
  return {{"trace", job.trace},
          {"program", views::text_or_null(job.program)},
          {"ranks", job.ranks},
          {"hosts", or_null(job.hosts)},
          {"layout", job.layout},
          {"wall_s", job.wall},
          {"comm_comp_ratio", or_null(job.ratio)},
          {"core_hours", job.core_hours},
          {"lost_core_hours", job.lost_core_hours},
          {"complete", job.is_complete},
          {"hung_for_s", or_null(job.hung_for)},
          {"finding", job.finding ? only(views::to_json(std::vector{*job.finding})[0],
                                         {"cause", "reason", "seconds", "basis", "evidence", "advice"})
                                  : Json()},
          {"place",
           job.place ? only(views::to_json(PlaceShares{*job.place})[0],
                            {"caller", "file", "line", "entry", "library", "activity", "before", "seconds"})
                     : Json()}};
}

Json jobs_json(const Summary& summary) {
  Json jobs = Json::array();
  for (const JobRow& job : summary.jobs) jobs.push_back(job_json(job));
  return jobs;
}

std::string verdict_of(const Summary& summary) {
  const std::string left_out =
      summary.left_out == 0
          ? ""
          : fmt::format(" {} left out, as the warnings say.",
                        words::counted(summary.left_out, "trace") + (summary.left_out == 1 ? " is" : " are"));
  if (summary.jobs.empty()) return "No job could be read." + left_out;
  double used = 0, lost = 0;
  for (const JobRow& job : summary.jobs) {
    used += job.core_hours;
    lost += job.lost_core_hours;
  }
  const auto hours = [](double value) { return views::core_hours_cell(value).text; };
  const std::string jobs =
      fmt::format("{} took {} core-hours", words::counted(summary.jobs.size(), "job"), hours(used));
  if (lost == 0) return fmt::format("{}, and no finding shows that any were lost.{}", jobs, left_out);
  const JobRow& worst = summary.jobs[0];
  return fmt::format("{}, and lost {} of them ({}). The worst lost {}, most of all to {}; it is {}.{}", jobs,
                     hours(lost), words::percent(lost / used), hours(worst.lost_core_hours),
                     worst.hung_for || !worst.finding ? "a hang" : worst.finding->phrase(), worst.trace,
                     left_out);
}

views::Cell text_cell(std::string text) {
  return {text.empty() ? std::string(views::unknown_figure) : std::move(text)};
}

std::string largest_finding(const JobRow& job) {
  if (job.hung_for) return "Hung for " + words::seconds(*job.hung_for);
  if (!job.finding) return "No finding";
  return views::title_of(*job.finding) + (job.finding->basis == Basis::assumed ? ", assumed" : "");
}

// The folder that all the traces are in, with its slash; or empty.
std::string_view common_folder(const std::vector<JobRow>& jobs) {
  std::string_view common = jobs[0].trace;
  for (const JobRow& job : jobs)
    common = common.substr(0, std::ranges::mismatch(common, job.trace).in1 - common.begin());
  return common.substr(0, common.rfind('/') + 1);
}

views::Document summary_document(const Summary& summary) {
  views::Document document{"mpiwhy summary", verdict_of(summary)};
  if (summary.jobs.empty()) return document;
  const std::string_view folder = common_folder(summary.jobs);
  views::Table table{
      {"Lost", "Trace", "Program", "Layout", "Wall time", "Ratio", "Largest finding; place with most time"},
      {},
      summary.jobs.size()};
  for (const JobRow& job : summary.jobs) {
    table.rows.push_back(
        {views::core_hours_cell(job.lost_core_hours), text_cell(job.trace.substr(folder.size())),
         text_cell(job.program), text_cell(job.layout), views::seconds_cell(job.wall),
         views::number_cell(job.ratio, 2),
         text_cell(largest_finding(job) + (job.place ? "; " + wording::name_of(*job.place) : ""))});
  }
  const views::Paragraph key{
      "Lost is in core-hours: the time of all the job's findings, times its cores. The layout is hosts x "
      "ranks "
      "on each, and then x threads. The ratio is the time in MPI over the time outside it. "
      "`mpiwhy report TRACE` says why a job lost its time, and what to try."};
  document.sections.push_back({folder.empty() ? "Jobs" : fmt::format("Jobs in {}", folder),
                               {key, views::without_unknown_columns(std::move(table))}});
  return document;
}

views::Table summary_table(const Summary& summary) {
  Json jobs = jobs_json(summary);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (const auto& place = summary.jobs[i].place) jobs[i]["place"] = wording::name_of(*place);
    for (const char* key : {"cause", "reason", "seconds", "basis"}) jobs[i]["finding"].emplace(key, nullptr);
  }
  return views::table_of(
      jobs, {"trace", "program", "ranks", "hosts", "layout", "wall_s", "comm_comp_ratio", "core_hours",
             "lost_core_hours", "cause=/finding/cause", "reason=/finding/reason",
             "finding_s=/finding/seconds", "basis=/finding/basis", "place", "complete", "hung_for_s"});
}

}  // namespace

views::Answer answer_of(const Summary& summary) {
  return {summary.warnings,
          [&] {
            return Json{{"verdict", verdict_of(summary)}, {"jobs", jobs_json(summary)}};
          },
          [&] { return summary_document(summary); }, [&] { return summary_table(summary); }};
}

}  // namespace mpiwhy::summary
