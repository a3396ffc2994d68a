#include "formats/convert/definitions/communicators.hpp"

#include <numeric>

#include "formats/journal/hash.hpp"

namespace mpiwhy::formats::convert {
namespace {

constexpr std::uint64_t unclaimed = ~std::uint64_t{0};

}  // namespace

std::vector<Id> Communicators::add(const RankSummary& summary) {
  std::vector<Id> mapping;
  for (const RankCommunicator& own : summary.communicators) {
    // With the sizes in the key, ranks that disagree get separate communicators and not a broken one.
    std::array<std::uint32_t, 2> sizes = {own.size, own.remote_size};
    if (own.in_second_group) std::swap(sizes[0], sizes[1]);
    const auto [known, is_new] = ids_.try_emplace(
        journal::mix(own.identity, std::uint64_t{sizes[0]} << 32 | sizes[1]), communicators_.size());
    const Id id = known->second;
    if (is_new) {
      const Id parent = own.parent == no_id ? no_id : mapping[own.parent];
      const bool is_copy = own.origin == journal::Origin::duplicate;
      Communicator made{"", parent, is_copy ? communicators_[parent].original : id,
                        own.origin == journal::Origin::self};
      if (!is_copy) made.groups = {Members(sizes[0], unclaimed), Members(sizes[1], unclaimed)};
      if (own.origin == journal::Origin::world) std::iota(made.groups[0].begin(), made.groups[0].end(), 0);
      if (!is_copy && !own.members.empty()) {
        const auto middle = own.members.begin() + own.size;
        made.groups[own.in_second_group].assign(own.members.begin(), middle);
        made.groups[!own.in_second_group].assign(middle, own.members.end());
      }
      communicators_.push_back(std::move(made));
    }
    Communicator& shared = communicators_[id];
    Members& group = shared.groups[own.in_second_group];
    if (own.rank < group.size() && group[own.rank] == unclaimed) group[own.rank] = summary.rank;
    if (shared.name.empty()) shared.name = own.name;
    mapping.push_back(id);
  }
  return mapping;
}

void Communicators::fill_gaps(const std::vector<std::uint32_t>& missing_ranks) {
  for (Communicator& communicator : communicators_) {
    std::size_t used = 0;
    for (Members& group : communicator.groups) {
      for (std::uint64_t& member : group) {
        if (member == unclaimed)
          member = missing_ranks.empty() ? 0 : missing_ranks[used++ % missing_ranks.size()];
      }
    }
  }
}

std::uint64_t Communicators::world_rank(Id communicator, bool from_second_group, std::uint32_t own_world_rank,
                                        std::int32_t peer) const {
  const Communicator& original = communicators_[communicators_[communicator].original];
  const Members& peers = original.groups[!original.groups[1].empty() && !from_second_group];
  return original.is_self || static_cast<std::size_t>(peer) >= peers.size() ? own_world_rank : peers[peer];
}

}  // namespace mpiwhy::formats::convert
