#pragma once

// What is left of a rank once its events are written: the meaning of the ids in them, which are the rank's
// own.

#include <cstdint>
#include <string>
#include <vector>

#include "formats/journal/reader.hpp"

namespace mpiwhy::formats::convert {

using journal::Ticks;
using Id = std::uint32_t;
inline constexpr Id no_id = ~Id{0};

// A Frame of this module is one of the summary's `named_places`, by its offset.
inline constexpr std::uint64_t named_module = ~std::uint64_t{0};
// With this bit, a Frame's offset is no return address, but the start of a function.
inline constexpr std::uint64_t whole_function = std::uint64_t{1} << 63;

struct RankRegion {
  std::string name;
  journal::Role role;
};

struct RankCommunicator {
  std::uint64_t identity = 0;  // the same in all its members
  Id parent = no_id;
  journal::Origin origin{};
  std::uint32_t rank = 0;
  std::uint32_t size = 0;
  std::uint32_t remote_size = 0;
  bool in_second_group = false;
  std::vector<std::int32_t> members;  // the own group, then the remote one; empty if too many
  std::string name;
};

// A window or an open file.
struct RankResource {
  std::uint64_t identity = 0;
  Id communicator = no_id;
  std::string name;
};

struct Peer {
  Id communicator;
  std::int32_t rank;  // or journal::any_source
};

struct SentToPeer {
  Peer peer;
  std::uint64_t bytes;
};

// Of a long recording. Times are in nanoseconds.
struct SiteSum {
  Id region;
  Id path;
  journal::SiteTotal total;
};

struct RankLocation {
  std::uint32_t thread;
  std::uint64_t events;
};

// One end of something that cannot run backwards: every cause with a key precedes every effect with it.
struct Mark {
  std::uint64_t key;
  Ticks time;
  bool is_effect;
};

struct RankClock {
  std::uint64_t identity = 0;
  journal::ClockReading first{};
  journal::ClockReading last{};
  Ticks begin = 0;  // of the rank's events
  Ticks end = 0;
  Ticks initialized = 0;  // when MPI_Init returned

  double ticks_per_ns() const;
  std::uint64_t nanoseconds_in(double ticks) const;
};

struct RankSummary {
  std::uint64_t job = 0;
  std::uint32_t rank = 0;
  std::uint32_t ranks = 0;
  std::string host;
  std::string program;
  journal::Ending ending{};
  journal::Stop stop{};
  bool paused = false;
  bool is_long = false;
  bool is_thinned = false;      // by itself, and not because another rank was
  std::uint64_t unsampled = 0;  // see journal::Unsampled
  std::vector<std::string> damage;
  journal::Properties properties;
  RankClock clock;
  std::vector<RankLocation> locations;
  std::vector<RankRegion> regions;
  std::vector<journal::Module> modules;
  std::vector<Place> named_places;
  std::vector<std::vector<journal::Frame>> paths;
  bool lists_all_modules = false;  // not only those on its paths
  std::vector<RankCommunicator> communicators;
  std::vector<RankResource> windows;
  std::vector<RankResource> files;
  std::vector<std::vector<std::int32_t>> groups;
  std::vector<std::vector<Peer>> awaited;  // by unfinished calls; string i + 1 of the rank names the i-th
  std::vector<SentToPeer> collective_peers;
  std::vector<SiteSum> totals;
  std::vector<Mark> marks;
  std::vector<archive::SampleFields> sample_layouts;  // the fields that each lacks
};

// As the archive's properties have it.
std::string text_of(const journal::SiteTotal& total);

// A summary passes between two processes of one job, so its file needs no version. It appears whole or not at
// all.
void save_summary(RankSummary& summary, const std::string& path);
RankSummary load_summary(const std::string& path);

}  // namespace mpiwhy::formats::convert
