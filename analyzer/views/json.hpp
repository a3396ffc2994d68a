#pragma once

// Include this from source files only: it brings in the whole JSON library.

#include <nlohmann/json.hpp>
#include <optional>

#include "analyzer/views/answer.hpp"

namespace mpiwhy::views {

// What the input cannot tell is null, never 0.
template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json(nullptr);
}

Json to_json(const std::vector<Finding>& findings);
Json to_json(const CauseSeconds& causes);

}  // namespace mpiwhy::views
