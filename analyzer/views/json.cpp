#include "analyzer/views/json.hpp"

namespace mpiwhy::views {

Json to_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json& entry = list.emplace_back();
    entry["cause"] = name_of(finding.cause);
    entry["reason"] = or_null(finding.reason);
    entry["seconds"] = finding.seconds;
    entry["ranks"] = finding.ranks;
    entry["evidence"] = finding.evidence;
    entry["advice"] = finding.advice;
    if (finding.inferred) entry["inferred"] = true;
  }
  return list;
}

Json to_json(const CauseSeconds& causes) {
  Json seconds = Json::object();
  for (const Cause cause : all_causes) seconds[name_of(cause)] = or_null(causes[cause]);
  return seconds;
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_json_text(const Answer& answer) {
  Json document;
  document["schema"] = 1;
  document["warnings"] = answer.warnings;
  document.update(answer.json());
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace mpiwhy::views
