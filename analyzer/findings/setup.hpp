#pragma once

// How a run was set up, from the properties that the recorder stored.

#include <map>
#include <string>

#include "analyzer/causes/run.hpp"

namespace mpiwhy {

namespace property = formats::archive::property;

// The first rank's value, or empty.
std::string setup_of(const Run& run, std::string_view name);

// The allow-listed settings, with the first value that any rank had.
std::map<std::string, std::string> settings_of(const Run& run);

bool has_transport(const Run& run, Rank rank, std::string_view evidence);
bool used_tcp(const Run& run);  // between hosts

// The CPUs that the rank was last allowed on, sorted; empty if unknown.
std::vector<std::uint32_t> cpus_of(const Run& run, Rank rank);

// The ranks that are present, by host.
std::vector<std::vector<const RankFigures*>> ranks_by_host(const Run& run);

// "2x4" for two hosts with four ranks each; "7 on 2" if they differ; "8" if the hosts are unknown.
std::string layout_of(const Run& run);

struct MessageTotals {
  std::uint64_t count = 0, bytes = 0;
};
MessageTotals totals_of(const SizeHistogram& sizes);

}  // namespace mpiwhy
