#include "analyzer/predict/prediction.hpp"
#include "analyzer/views/chart.hpp"
#include "analyzer/views/json.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::predict {
namespace {

using views::Json, views::or_null;

Json prediction_json(const Prediction& prediction) {
  Json choices = Json::array();
  for (const Choice& choice : prediction.choices)
    choices.push_back({{"name", choice.name},
                       {"predicted_s", choice.wall.likely},
                       {"low_s", choice.wall.low},
                       {"high_s", choice.wall.high}});
  Json proposal;
  if (prediction.proposal) {
    Json hosts = Json::array();
    for (const auto host : prediction.proposal->placement.hosts)
      hosts.push_back(prediction.run.job->hosts[host].name);
    proposal = {{"predicted_s", prediction.proposal->predicted.likely},
                {"network_bytes", prediction.proposal->placement.network_bytes},
                {"hosts", hosts}};
  }
  return {{"verdict", prediction.verdict},
          {"wall_s", seconds(prediction.run.wall)},
          {"predicted_s", prediction.predicted.likely},
          {"low_s", prediction.predicted.low},
          {"high_s", prediction.predicted.high},
          {"cannot_tell", prediction.predicted.cannot_tell},
          {"misfit_s", prediction.misfit},
          {"present", views::to_json(prediction.run.links.network)},
          {"five_percent_slower_at",
           {{"latency_s", or_null(prediction.tolerated_latency)},
            {"bytes_per_s", or_null(prediction.tolerated_bandwidth)}}},
          {"choices", choices},
          {"proposal", proposal},
          {"assumptions", prediction.assumptions},
          {"left_out", prediction.left_out}};
}

views::Table choices_table(const Prediction& prediction, std::vector<std::string> columns) {
  const double wall = seconds(prediction.run.wall);
  views::Table table{std::move(columns)};
  for (const Choice& choice : prediction.all_choices()) {
    table.rows.push_back({{choice.name},
                          views::seconds_cell(choice.wall.likely),
                          views::change_cell(choice.wall.likely - wall),
                          views::seconds_cell(choice.wall.low),
                          views::seconds_cell(choice.wall.high)});
  }
  return table;
}

// A link's nominal rate names a choice. This column makes it comparable with the run as it was.
views::Section choices_section(const Prediction& prediction) {
  views::Table table = choices_table(prediction, {"Choice", "Wall time", "Change", "At best", "At worst"});
  const std::vector<Choice> choices = prediction.all_choices();
  if (std::ranges::none_of(choices,
                           [](const Choice& choice) { return choice.wall.achieved_rate.has_value(); }))
    return {"", {table}};
  table.columns.emplace_back("Achieved rate");
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const std::optional<double> rate = choices[i].wall.achieved_rate;
    table.rows[i].push_back({rate ? words::bit_rate(*rate) : std::string(views::unknown_figure), rate});
  }
  return {"",
          {table, views::Paragraph{"A link is named by its nominal rate, which it is sold with. Data moves "
                                   "over it at the achieved rate."}}};
}

views::Facts network_facts(const Prediction& prediction) {
  const LinkFit& link = prediction.run.links.network;
  views::Facts facts{
      {{"Latency", link.latency ? words::seconds(*link.latency) : "not shown by the trace"},
       {"Achieved rate", link.bandwidth ? words::bit_rate(*link.bandwidth) : "not shown by the trace"}}};
  if (const auto nominal = prediction.run.fabric.nominal)
    facts.lines.back().second += fmt::format(" (the hosts give a nominal {})", words::bit_rate(*nominal));
  if (prediction.choices.empty()) return facts;
  facts.lines.emplace_back("5% slower at a latency of", prediction.tolerated_latency
                                                            ? words::seconds(*prediction.tolerated_latency)
                                                            : "never");
  const auto achieved = prediction.tolerated_achieved_rate, nominal = prediction.tolerated_bandwidth;
  facts.lines.emplace_back(
      "5% slower at an achieved rate of",
      achieved && nominal
          ? fmt::format("{} (a link of a nominal {})", words::bit_rate(*achieved), words::bit_rate(*nominal))
          : "never");
  return facts;
}

views::Document prediction_document(const Prediction& prediction) {
  const Run& run = prediction.run;
  views::Document document{"mpiwhy predict: " + run.name, prediction.verdict, {choices_section(prediction)}};
  if (run.job->hosts.size() > 1)
    document.sections.push_back({"The network in this run", {network_facts(prediction)}});
  if (const auto& proposal = prediction.proposal) {
    document.sections.push_back(
        {"A better map of ranks to hosts",
         {views::Paragraph{fmt::format(
             "It sends {} between hosts instead of {}, and saves {}. --rankfile FILE writes it for `mpirun "
             "--rankfile FILE`, and --hostfile FILE for `SLURM_HOSTFILE=FILE srun --distribution=arbitrary`.",
             phrases::size(proposal->placement.network_bytes),
             phrases::size(totals_of(run.traffic.network).bytes),
             words::seconds(prediction.predicted.likely - proposal->predicted.likely))}}});
  }
  views::Section limits{"Assumed or left out"};
  for (const auto* texts : {&prediction.assumptions, &prediction.left_out}) {
    for (const std::string& text : *texts) limits.blocks.emplace_back(views::Paragraph{text});
  }
  document.sections.push_back(limits);
  return document;
}

views::Sections prediction_pictures(const Prediction& prediction) {
  constexpr double name_height = 20, bar_height = 16;
  const std::vector<Choice> choices = prediction.all_choices();
  const views::Axis axis = views::linear_axis(
      0, std::ranges::max(choices, {}, [](const Choice& choice) { return choice.wall.likely; }).wall.likely,
      views::seconds_tick);
  views::Picture picture{
      .x_title = "Wall time",
      .legend = {{"Measured", views::reference_colour}, {"Predicted", views::series_colours[0]}}};
  double top = 0;
  for (const Choice& choice : choices) {
    picture.labels.push_back(
        {{0, top + name_height / 2}, words::capitalized(choice.name), views::Side::right});
    top += name_height;
    picture.boxes.push_back({{0, top},
                             {axis.share(choice.wall.likely), top + bar_height},
                             &choice == choices.data() ? views::reference_colour : views::series_colours[0],
                             words::seconds(choice.wall.likely)});
    top += bar_height + 4;
  }
  views::draw_x_axis(picture, axis, top);
  return {{"Measured and predicted", {picture}}};
}

}  // namespace

std::vector<Choice> Prediction::all_choices() const {
  const double wall = seconds(run.wall);
  std::vector<Choice> all{{"as measured", {wall, wall, wall, false, run.links.network.bandwidth}}};
  if (!change.empty()) all.push_back({change, predicted});
  all.insert(all.end(), choices.begin(), choices.end());
  if (proposal)
    all.push_back({change.empty() ? "the proposed map" : "and the proposed map", proposal->predicted});
  return all;
}

views::Answer answer_for(const Prediction& prediction) {
  return {prediction.warnings, [&] { return prediction_json(prediction); },
          [&] { return prediction_document(prediction); },
          [&] {
            return choices_table(prediction, {"choice", "predicted_s", "change_s", "low_s", "high_s"});
          },
          [&] { return prediction_pictures(prediction); }};
}

}  // namespace mpiwhy::predict
