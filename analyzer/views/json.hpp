#pragma once

// Include this from source files only: it brings in the whole JSON library.

#include <nlohmann/json.hpp>
#include <optional>

#include "analyzer/model/traffic.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::views {

// What the input cannot tell is null, never 0.
template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json(nullptr);
}

inline Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json to_json(const Place& frame);
Json to_json(const PlaceShares& places);
Json to_json(const std::vector<Finding>& findings);
Json to_json(const CauseSeconds& causes);
Json to_json(const LinkFit& link);
Json to_json(const std::vector<Difference>& differences);

// A row for each object. A column is a key, or "heading=/path/to/key".
Table table_of(const Json& objects, const std::vector<std::string>& columns);

}  // namespace mpiwhy::views
