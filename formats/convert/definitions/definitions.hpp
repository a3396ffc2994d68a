#pragma once

#include <optional>
#include <set>
#include <tuple>

#include "formats/convert/clocks/clocks.hpp"
#include "formats/convert/definitions/communicators.hpp"
#include "formats/convert/numbering.hpp"
#include "formats/convert/symbols/symbols.hpp"

namespace mpiwhy::formats::convert {

// The definitions of a whole job, merged from its ranks' summaries. Time and memory grow with their sum.
struct Definitions {
  struct KnownPeer {
    Id communicator;
    bool from_second_group;
    std::int32_t rank;
  };
  // Each vector of ids maps the rank's own to the archive's.
  struct Rank {
    Id host = no_id;  // no_id if the rank left no journal
    Id clock = 0;
    std::vector<RankLocation> locations;
    std::vector<std::pair<Id, Id>> properties;
    std::vector<std::vector<KnownPeer>> awaited;
    std::vector<std::pair<KnownPeer, std::uint64_t>> collective_peers;
    std::vector<Id> strings, regions, paths, communicators, windows, files, groups, metrics;
  };
  struct Region {
    Id name;
    std::optional<journal::Role> role;  // empty for a function of the application
    Id library = 0;
    Id file = 0;  // where the function begins
    std::uint32_t line = 0;
    bool is_inlined = false;
    auto key() const { return std::tie(name, role, library, file, line, is_inlined); }
    bool operator<(const Region& other) const { return key() < other.key(); }
  };
  // One frame of a call path. Its id serves for both its calling context and its source code location.
  struct Context {
    Id parent;
    Id region;
    Id file;
    std::uint32_t line;
  };
  struct Resource {
    Id communicator;
    Id file_name;
  };

  // Ids that the groups of communicators and epochs come after.
  static constexpr Id all_locations_group = 0;
  static constexpr Id self_group = 1;
  static constexpr Id first_other_group = 2;

  explicit Definitions(std::uint32_t rank_count);
  void add(RankSummary summary);
  // After the last rank: fills in the missing ones, and aligns the clocks.
  void complete();

  std::vector<Rank> ranks;
  std::vector<std::uint32_t> missing_ranks;
  std::uint64_t job = 0;
  bool has_every_message = true;
  std::set<std::string> programs;
  Numbering<std::string> strings;
  Numbering<std::string> hosts;
  Numbering<Region> regions;
  Numbering<Communicators::Members> groups;
  Numbering<Id> file_names;
  Numbering<unsigned long> sample_layouts;  // the bits of the fields that a metric class lacks
  std::vector<Context> contexts;
  std::vector<Resource> windows;
  std::vector<Resource> files;
  Communicators communicators;
  Clocks clocks;

 private:
  struct Library {
    journal::Module module;
    std::optional<Symbols> symbols;
    std::optional<std::string> build_id;
  };

  Id library_id(const journal::Module& module);
  std::string libraries_text(const std::vector<Id>& ids);
  const std::vector<Context>& contexts_of(journal::Frame frame);
  Id context_of(const std::vector<journal::Frame>& path, const RankSummary& summary,
                const std::vector<Id>& libraries);
  void add_site_totals();
  std::string collective_peers_text(std::uint32_t rank) const;
  std::string awaited_text(std::uint32_t rank, const std::vector<KnownPeer>& peers) const;

  Numbering<std::tuple<std::string, std::uint64_t, std::int64_t>> module_ids_;
  std::vector<Library> libraries_;
  Numbering<Place> named_places_;
  std::map<journal::Frame, std::vector<Context>> frames_;  // outermost first, and without their parents
  Numbering<std::tuple<Id, Id, Id, std::uint32_t>> context_ids_;
  std::map<std::pair<Id, Id>, journal::SiteTotal> totals_;  // by the function's name and the path
  Numbering<std::uint64_t> window_ids_;
  Numbering<std::uint64_t> file_ids_;
};

// Completes them, and writes each location's into STAGE/traces, then STAGE/head/traces.def and
// STAGE/head/traces.otf2.
void write_definitions(Definitions& definitions, const std::string& stage);

}  // namespace mpiwhy::formats::convert
