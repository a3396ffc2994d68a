#pragma once

// An archive's global definitions, as values. Any tool's MPI trace fits; what it lacks stays empty.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/archive/names.hpp"
#include "formats/base/call_paths.hpp"
#include "formats/base/units.hpp"
#include "formats/otf2/id_map.hpp"

namespace mpiwhy::formats::otf2 {

inline constexpr std::size_t most_functions = 1U << 16U;
inline constexpr std::size_t most_communicators = 1U << 22U;

struct Location {
  std::uint64_t id = 0;
  std::uint64_t declared_events = 0;
};

// A GPU as one rank has used it.
struct Device {
  std::string id;  // tells it from its host's others, as far as the rank could
  std::string name;
  std::vector<Location> streams;
};

struct Process {
  std::uint32_t host = 0;
  std::vector<Location> threads;                                    // the main thread first
  std::vector<std::pair<std::uint32_t, std::uint32_t>> properties;  // name and value, in Definitions::strings
  std::vector<Device> devices;
};

struct Group {
  std::vector<Rank> members;
  bool self = false;
  bool world_ranks = false;  // events name peers by world rank
};

struct Communicator {
  std::uint32_t group = 0;
  std::optional<std::uint32_t> second_group;  // of an inter-communicator
  std::vector<Rank> sorted_first_group;       // of an inter-communicator, to tell a rank's side
};

// A metric class that has some of the scheduler's metrics.
struct SampleLayout {
  std::vector<unsigned> fields;  // by member; sample_field_count for one that this release does not know
  archive::SampleFields missing;
};

// What the event reader needs to turn ids into the indices above.
struct References {
  double nanoseconds_per_tick = 1;
  std::uint64_t first_tick = 0;
  IdMap function_of_region, path_of_region, path_of_source, region_of_context;
  IdMap communicator, communicator_of_window, communicator_of_file, name_of_file, string;
  std::optional<std::uint32_t> call_site, folded_calls, folded_ticks, unfinished, handshake, abandoned,
      collective_number;
  std::array<std::optional<std::uint32_t>, archive::attribute::inspection.size()> inspection;
  std::set<std::uint32_t> transfer_regions, barrier_regions;
  std::optional<std::uint32_t> code_metric;
  std::map<std::uint32_t, SampleLayout> sample_layouts;  // by metric class

  Time duration_of(std::int64_t ticks, double rate = 1) const {
    // Far beyond any job, and small enough that sums over ranks cannot be thrown by one damaged timestamp.
    constexpr double longest_trace_ns = 4e18;
    const double scale = nanoseconds_per_tick * rate;
    if (scale == 1) return Time(ticks);
    return Time(static_cast<std::int64_t>(
        std::clamp(static_cast<double>(ticks) * scale, -longest_trace_ns, longest_trace_ns)));
  }
  Time time_of(std::uint64_t tick) const { return duration_of(static_cast<std::int64_t>(tick - first_tick)); }
};

struct Definitions {
  std::filesystem::path anchor;

  std::optional<int> format_version;  // only in mpiwhy's own archives
  std::vector<Process> ranks;
  std::vector<std::string> hosts;
  bool hosts_known = true;             // if not, all ranks are on one unnamed host
  std::vector<std::string> functions;  // MPI functions by their C names, sorted
  CallPaths paths;
  std::vector<Group> groups;
  std::vector<Communicator> communicators;
  std::vector<std::string> strings;
  std::uint64_t duplicates = 0;  // ids defined twice
  std::uint64_t unknown_records = 0;
  References references;

  // See formats/archive/names.hpp.
  std::optional<std::string_view> property(Rank rank, std::string_view name) const;

  // The properties whose names start with `prefix`, by the rest of their names.
  std::vector<std::pair<std::string_view, std::string_view>> properties(Rank rank,
                                                                        std::string_view prefix) const;

  std::filesystem::path file_of(const Location& location, std::string_view extension) const;
  std::uint32_t host_of(Rank rank) const { return ranks[rank].host; }
  bool crosses_hosts(Rank rank, Rank peer) const { return peer != no_rank && host_of(peer) != host_of(rank); }
};

// `trace` is a folder or an anchor file. Throws InputError.
Definitions read_definitions(const std::filesystem::path& trace);

}  // namespace mpiwhy::formats::otf2
