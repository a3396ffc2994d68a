#pragma once

#include <array>
#include <unordered_map>

#include "formats/convert/summary.hpp"

namespace mpiwhy::formats::convert {

// The job's communicators, put together from what each member knows. Parents come before their children.
class Communicators {
 public:
  using Members = std::vector<std::uint64_t>;

  struct Communicator {
    std::string name;
    Id parent;
    Id original;  // the communicator that holds its members: itself, unless it is a duplicate
    bool is_self;
    std::array<Members, 2> groups;  // the second is empty unless it is an inter-communicator
  };

  // Returns the archive's id for each of the rank's.
  std::vector<Id> add(const RankSummary& summary);
  // Gives the places that no rank has claimed to ranks that left no journal, in order.
  void fill_gaps(const std::vector<std::uint32_t>& missing_ranks);

  const std::vector<Communicator>& all() const { return communicators_; }
  // The world rank of a peer, as seen from a member of the given group.
  std::uint64_t world_rank(Id communicator, bool from_second_group, std::uint32_t own_world_rank,
                           std::int32_t peer) const;

 private:
  std::vector<Communicator> communicators_;
  std::unordered_map<std::uint64_t, Id> ids_;
};

}  // namespace mpiwhy::formats::convert
