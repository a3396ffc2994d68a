#include "analyzer/views/json.hpp"

namespace mpiwhy::views {
namespace {

Json name_or_null(std::optional<Reason> reason) { return reason ? Json(row_of(*reason).name) : Json(); }

Json fix_json(const Fix& fix) {
  return {{"launcher_args", fix.launcher_args},
          {"environment", fix.environment},
          {"remove", fix.remove},
          {"ranks", or_null(fix.ranks)},
          {"saves_s", or_null(fix.saving.promised)},
          {"saves_at_most_s", fix.saving.at_most}};
}

}  // namespace

Json to_json(const LinkFit& link) {
  return {{"latency_s", or_null(link.latency)},
          {"latency_error_s", link.latency ? Json(link.latency_error) : Json()},
          {"bytes_per_s", or_null(link.bandwidth)},
          {"may_be_faster", link.is_least}};
}

Json to_json(const Place& frame) {
  return {{"caller", text_or_null(frame.caller)},
          {"file", text_or_null(frame.file)},
          {"line", frame.line == 0 ? Json() : Json(frame.line)}};
}

Json to_json(const PlaceShares& places) {
  Json list = Json::array();
  for (const PlaceShare& place : places) {
    Json& entry = list.emplace_back(to_json(place.caller));
    const ActivityShare* doing = place.activity();
    entry["entry"] = text_or_null(place.entry);
    entry["library"] = text_or_null(place.library);
    entry["activity"] = doing ? Json(words_of(doing->activity).name) : Json();
    entry["limit"] = text_or_null(words_of(place.limit).name);
    entry["seconds"] = place.seconds;
    entry["ranks"] = place.ranks;
    entry["through"] = place.through.caller.empty() ? Json() : to_json(place.through);
    entry["from"] = place.from.caller.empty() ? Json() : to_json(place.from);
    entry["before"] = text_or_null(place.before);
    entry["limits_s"] = Json::object();
    for (const Limit limit : {Limit::core, Limit::memory_bandwidth, Limit::memory_latency}) {
      if (place.limits.of(limit) > 0) entry["limits_s"][words_of(limit).name] = place.limits.of(limit);
    }
    const auto if_known = [](double figure) { return figure > 0 ? Json(figure) : Json(); };
    entry["working_set_bytes"] = if_known(place.limits.working_set_bytes());
    entry["memory_bytes_per_s"] = if_known(place.limits.bytes_per_second());
    entry["activities"] = Json::array();
    for (const auto& [activity, function, seconds] : place.activities)
      entry["activities"].push_back(
          {{"activity", words_of(activity).name}, {"function", function}, {"seconds", seconds}});
  }
  return list;
}

Json to_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json& entry = list.emplace_back();
    entry["cause"] = name_of(finding.cause);
    entry["reason"] = name_or_null(finding.reason());
    entry["seconds"] = finding.seconds;
    entry["basis"] = name_of(finding.basis);
    entry["ranks"] = finding.ranks;
    entry["hosts"] = finding.hosts;
    entry["processes"] = finding.processes;
    entry["from_s"] = finding.when ? Json(finding.when->first) : Json();
    entry["to_s"] = finding.when ? Json(finding.when->second) : Json();
    entry["code"] = Json::array();
    for (const CodeShare& code : finding.code)
      entry["code"].push_back({{"name", code.name}, {"library", code.library}, {"seconds", code.seconds}});
    entry["places"] = to_json(finding.places);
    entry["evidence"] = finding.whole_evidence();
    entry["advice"] = finding.whole_advice();
    entry["fix"] = finding.fix ? fix_json(*finding.fix) : Json();
    for (const Part& part : finding.parts)
      entry["parts"].push_back({{"reason", name_or_null(part.reason)},
                                {"seconds", part.seconds},
                                {"basis", name_of(part.basis)},
                                {"ranks", part.ranks}});
    if (finding.inferred) entry["inferred"] = true;
  }
  return list;
}

Json to_json(const CauseSeconds& causes) {
  Json seconds = Json::object();
  for (const Cause cause : all_causes) {
    if (causes.lists(cause)) seconds[name_of(cause)] = or_null(causes[cause]);
  }
  return seconds;
}

Json to_json(const std::vector<Difference>& differences) {
  Json list = Json::array();
  for (const auto& [kind, name, a, b] : differences)
    list.push_back({{"kind", kind}, {"name", name}, {"a", or_null(a)}, {"b", or_null(b)}});
  return list;
}

Table table_of(const Json& objects, const std::vector<std::string>& columns) {
  Table table{.rows = std::vector<std::vector<Cell>>(objects.size())};
  for (const std::string& column : columns) {
    const std::size_t sign = column.find('=');
    table.columns.push_back(column.substr(0, sign));
    const Json::json_pointer path(sign == std::string::npos ? '/' + column : column.substr(sign + 1));
    for (std::size_t row = 0; row < objects.size(); ++row) {
      const Json& value = objects[row].at(path);
      const std::string text = value.is_string()    ? value.get<std::string>()
                               : value.is_boolean() ? value.dump()
                                                    : "";
      table.rows[row].push_back(
          {text, value.is_number() ? std::optional(value.get<double>()) : std::nullopt});
    }
  }
  return table;
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_json_text(const Answer& answer) {
  Json document;
  document["schema"] = 1;
  document["warnings"] = answer.warnings;
  Json keys = answer.json();
  for (auto& [key, value] : keys.get_ref<Json::object_t&>()) document[key] = std::move(value);
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace mpiwhy::views
