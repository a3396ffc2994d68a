#pragma once

// The pictures of one traced run. Each is empty if the trace has nothing to show in it.

#include <optional>

#include "analyzer/model/run.hpp"
#include "analyzer/views/picture.hpp"

namespace mpiwhy::pictures {

std::optional<views::Picture> time_per_rank(const Run& run);
std::optional<views::Picture> timeline(const Run& run);
std::optional<views::Picture> communication_matrix(const Run& run);
std::optional<views::Picture> message_times(const Run& run);
std::optional<views::Picture> cpu_map(const Run& run);

}  // namespace mpiwhy::pictures
