#pragma once

// The pictures of one traced run. Each is empty if the trace has nothing to show in it.

#include <optional>

#include "analyzer/model/run.hpp"
#include "analyzer/views/document.hpp"

namespace mpiwhy::pictures {

// All of them, in the order of the page.
views::Sections sections_of(const Run& run);

std::optional<views::Picture> causes_over_time(const Run& run);
std::optional<views::Picture> time_per_rank(const Run& run);
std::optional<views::Picture> timeline(const Run& run);
std::optional<views::Picture> communication_matrix(const Run& run);
std::optional<views::Picture> message_times(const Run& run);
std::optional<views::Picture> cpu_map(const Run& run);
std::optional<views::Picture> gpus(const Run& run);

// Tables to go with the communication matrix.
std::vector<views::Block> busiest_pairs(const Run& run);

// These need runs with a profile. The first is of the mean rank, and of each rank that was kept apart.
views::PictureChoice flame_graphs(const Run& run);
// The stacks of `shown`, coloured by how they differ from those of `other`.
views::Picture flame_graph_against(const Run& shown, const Run& other, std::string_view name,
                                   std::string_view others_name);

}  // namespace mpiwhy::pictures
