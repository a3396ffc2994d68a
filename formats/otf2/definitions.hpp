#pragma once

// An archive's global definitions, as values. Any tool's MPI trace fits; what it lacks stays empty.

#include <chrono>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/otf2/id_map.hpp"

namespace mpiwhy {

// Since the trace's start. Ticks and communicator ranks never leave the reader.
using Time = std::chrono::nanoseconds;
using Rank = std::uint32_t;  // in MPI_COMM_WORLD
inline constexpr Rank no_rank = UINT32_MAX;

constexpr double seconds(Time time) { return static_cast<double>(time.count()) / 1e9; }
inline Time from_seconds(double value) { return Time(std::llround(value * 1e9)); }

}  // namespace mpiwhy

namespace mpiwhy::formats::otf2 {

inline constexpr std::size_t most_functions = 1U << 16U;
inline constexpr std::size_t most_communicators = 1U << 22U;

// Where a call was made from. Empty strings and line 0 mean unknown.
struct Place {
  std::string caller;
  std::string file;
  std::uint32_t line = 0;
  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

struct Location {
  std::uint64_t id = 0;
  std::uint64_t declared_events = 0;
};

struct Process {
  std::uint32_t host = 0;
  std::vector<Location> threads;                                    // the main thread first
  std::vector<std::pair<std::uint32_t, std::uint32_t>> properties;  // name and value, in Definitions::strings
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

// What the event reader needs to turn ids into the indices above.
struct References {
  double nanoseconds_per_tick = 1;
  std::uint64_t first_tick = 0;
  IdMap function_of_region, place_of_region, place_of_source, region_of_context;
  IdMap communicator, communicator_of_window, communicator_of_file, string;
  std::optional<std::uint32_t> call_site, folded_calls, folded_ticks, unfinished, sample_metric;
};

struct Definitions {
  std::filesystem::path anchor;
  std::string creator;
  std::uint64_t trace_id = 0;
  std::optional<int> format_version;  // only in mpiwhy's own archives
  std::vector<Process> ranks;
  std::vector<std::string> hosts;
  bool hosts_known = true;             // if not, all ranks are on one unnamed host
  std::vector<std::string> functions;  // MPI functions by their C names, sorted
  std::vector<Place> places;           // the first is the unknown place
  std::vector<Group> groups;
  std::vector<Communicator> communicators;
  std::vector<std::string> strings;
  std::uint64_t duplicates = 0;  // ids defined twice
  References references;

  // See formats/base/archive_names.hpp.
  std::optional<std::string_view> property(Rank rank, std::string_view name) const;
  std::optional<double> number(Rank rank, std::string_view name) const;
  // The properties whose names start with `prefix`, by the rest of their names.
  std::vector<std::pair<std::string_view, std::string_view>> properties(Rank rank,
                                                                        std::string_view prefix) const;

  std::filesystem::path file_of(const Location& location, std::string_view extension) const;
  std::uint32_t host_of(Rank rank) const { return ranks[rank].host; }
};

// `trace` is a folder or an anchor file. Throws InputError.
Definitions read_definitions(const std::filesystem::path& trace);

}  // namespace mpiwhy::formats::otf2
