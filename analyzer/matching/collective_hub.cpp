#include "analyzer/matching/collective_hub.hpp"

#include <tbb/parallel_sort.h>

#include <bit>
#include <utility>

namespace mpiwhy {
namespace {

template <typename Visit>
void for_each_member(const Definitions& definitions, std::uint32_t communicator, const Visit& visit) {
  const auto& groups = definitions.communicators[communicator];
  for (const Rank rank : definitions.groups[groups.group].members) visit(rank);
  if (!groups.second_group) return;
  for (const Rank rank : definitions.groups[*groups.second_group].members) visit(rank);
}

const Arrival* find_member(std::span<const Arrival> members, Rank rank) {
  const auto found = std::ranges::lower_bound(members, rank, {}, &Arrival::rank);
  return found != members.end() && found->rank == rank ? &*found : nullptr;
}

const Arrival* find_root(std::span<const Arrival> members) {
  const auto found =
      std::ranges::find_if(members, [](const Arrival& member) { return member.root == member.rank; });
  return found == members.end() ? nullptr : &*found;
}

}  // namespace

CollectiveHub::CollectiveHub(Graph& graph, Traffic& traffic)
    : graph_(graph), traffic_(traffic), crossings_(graph.block.job, links::hosts_of_ranks(graph.block.job)) {
  traffic.collective_bytes.resize(graph.block.job.hosts.size());
}

const CollectiveHub::Shape& CollectiveHub::shape_of(std::uint32_t communicator) {
  const auto [entry, added] = shapes_.try_emplace(communicator);
  if (added) {
    std::vector<std::uint32_t> hosts;
    const Definitions& definitions = graph_.block.definitions;
    std::uint32_t members = 0;
    for_each_member(definitions, communicator, [&](Rank rank) {
      ++members;
      if (!graph_.block.job.ranks[rank].is_missing) hosts.push_back(definitions.host_of(rank));
    });
    std::ranges::sort(hosts);
    entry->second = {members,
                     static_cast<std::uint32_t>(std::unique(hosts.begin(), hosts.end()) - hosts.begin())};
  }
  return entry->second;
}

void CollectiveHub::settle(std::span<const Arrival> members, Outbox<Release>& releases) {
  members_ = members;
  releases_ = &releases;
  all_entered_.reset();
  absentees_.reset();
  by_time_.clear();
  const Pattern pattern = members[0].pattern;
  const Shape& shape = shape_of(members[0].id.communicator);
  common_ = {.id = members[0].id, .network = shape.hosts > 1, .unmatched = members.size() != shape.members};
  for (const Arrival& member : members) {
    by_time_.push_back(member.begin);
    common_.others_queued += member.queued;
    common_.unmatched = common_.unmatched || member.pattern != pattern;
  }
  tbb::parallel_sort(by_time_, [](const Moment& a, const Moment& b) {
    return a < b || (!(b < a) && a.ref.key() < b.ref.key());
  });
  note_traffic();
  if (members[0].end != members[0].begin.call)
    common_.last_to_wait = std::ranges::max(members, {}, &Arrival::enter).rank;

  if (pattern == Pattern::scan && !common_.unmatched) return settle_scan();
  const bool to_root = flows_to_root(pattern);
  const bool from_root = flows_from_root(pattern);
  const Arrival* root = to_root || from_root ? find_root(members) : nullptr;
  // Making or freeing a handle synchronized only if nobody left before the last one came.
  const bool synchronized =
      pattern != Pattern::handshake || std::ranges::all_of(members, [&](const Arrival& member) {
        return by_time_.back().precedes(member.leave);
      });
  common_.cut = members.size() == graph_.block.job.ranks.size() && !from_root && !to_root &&
                !common_.unmatched && pattern != Pattern::neighbours &&
                std::ranges::all_of(members, [&](const Arrival& member) {
                  return member.stops_rank && !member.unfinished && by_time_.back().precedes(member.leave);
                });
  for (const Arrival& member : members) {
    if (member.unfinished) {
      name_absentees(member);
    } else if (from_root) {
      if (root != nullptr && root != &member && root->begin.precedes(member.leave)) {
        release(member, root->begin, true);
        await_transfer(member);
      }
      release_if_held_up(member);
    } else if (synchronized && (!to_root || root == &member)) {
      // Scalasca counts no wait in these, since a member may need none of the others.
      release_from_all(member, pattern != Pattern::handshake && pattern != Pattern::uneven_all_to_all);
    } else {
      release_if_held_up(member);
    }
  }
}

Release& CollectiveHub::release(const Arrival& member, const Moment& source, bool standard_wait) {
  Release answer = common_;
  answer.rank = member.rank;
  answer.begin = member.begin.call;
  answer.end = member.end;
  answer.source = source;
  answer.standard_wait = standard_wait;
  answer.others_queued -= member.queued;
  return (*releases_)[graph_.block.blocks.owner_of(member.rank)].emplace_back(answer);
}

void CollectiveHub::release_from_all(const Arrival& member, bool standard_wait) {
  if (!by_time_.back().precedes(member.leave) || member.pattern == Pattern::neighbours) {
    // It needed only some of the others, as in a sparse all-to-all; the last of those to come held it up.
    const auto later =
        std::ranges::partition_point(by_time_, [&](const Moment& m) { return m.precedes(member.leave); });
    const bool waited = later != by_time_.begin() && later[-1].time > member.enter;
    const bool needs_all =
        (member.pattern == Pattern::barrier || (member.pattern == Pattern::all_reduce && member.sent > 0)) &&
        !graph_.block.definitions.communicators[member.id.communicator].second_group;
    release(member, waited ? later[-1] : Moment{}, standard_wait).too_early =
        needs_all && !common_.unmatched && by_time_.back().time > member.leave;
    if (by_time_.back().precedes(member.leave)) await_transfer(member);
    return;
  }
  if (!all_entered_) {
    join_inputs_.clear();
    for (const Moment& moment : by_time_) join_inputs_.push_back(moment.ref);
    std::swap(join_inputs_.front(), join_inputs_.back());
    all_entered_ = by_time_.back();
    all_entered_->ref = graph_.join(join_inputs_, all_entered_->time);
    if (common_.cut) graph_.cuts.push_back({all_entered_->ref.node, all_entered_->time});
  }
  release(member, *all_entered_, standard_wait);
  await_transfer(member);
}

void CollectiveHub::release_if_held_up(const Arrival& member) {
  const auto later =
      std::ranges::partition_point(by_time_, [&](const Moment& m) { return m.precedes(member.leave); });
  const bool held_up = later != by_time_.begin() && was_released_by(later[-1], member.enter, member.leave);
  release(member, held_up ? later[-1] : Moment{}, false);
}

// Each member needs all those before it in the communicator.
void CollectiveHub::settle_scan() {
  std::optional<Moment> prefix;
  for_each_member(graph_.block.definitions, members_[0].id.communicator, [&](Rank rank) {
    const Arrival* member = find_member(members_, rank);
    if (member == nullptr) return;
    if (prefix && prefix->precedes(member->leave)) release(*member, *prefix, true);
    release_if_held_up(*member);
    if (by_time_.back().precedes(member->leave)) await_transfer(*member);
    Moment latest = member->begin;
    if (prefix) {
      Moment earlier = *prefix;
      if (latest < earlier) std::swap(latest, earlier);
      latest.ref = graph_.join(std::array{latest.ref, earlier.ref}, latest.time);
    }
    prefix = latest;
  });
}

void CollectiveHub::name_absentees(const Arrival& member) {
  Release& answer = release(member, {}, false);
  const auto disagrees_with = [](const Arrival& one) {
    return [&one](const Arrival& other) {
      return other.pattern != one.pattern ||
             (other.root != one.root && std::max(other.root, one.root) != no_rank);
    };
  };
  // Whoever differs from the first differs from all that are like it.
  if (!absentees_)
    dissenter_ = std::ranges::find_if(members_, disagrees_with(members_[0])) - members_.begin();
  if (dissenter_ < members_.size()) {
    const Arrival& other = members_[disagrees_with(member)(members_[0]) ? 0 : dissenter_];
    answer.disagreeing = other.rank;
    answer.its_function = other.function;
  }
  if (!absentees_) {
    absentees_.emplace();
    for_each_member(graph_.block.definitions, member.id.communicator, [&](Rank rank) {
      if (absentees_->size() < Unfinished().awaited.size() && find_member(members_, rank) == nullptr)
        absentees_->push_back(rank);
    });
  }
  for (const Rank rank : *absentees_) release(member, {}, false).awaited = rank;
}

void CollectiveHub::keep_transfer(DataFlow& transfers) {
  const Pattern pattern = members_[0].pattern;
  auto& kept = transfers.collectives.emplace_back(
      CollectiveTransfer{pattern, members_[0].function, common_.bytes, shares_});
  kept.took = std::ranges::max(members_, {}, &Arrival::leave).leave -
              (flows_from_root(pattern) ? by_time_.front() : by_time_.back()).time;
  for (const Arrival& member : members_)
    kept.members.push_back({member.begin.ref.node, !flows_from_root(pattern) || member.root == member.rank});
}

void CollectiveHub::await_transfer(const Arrival& member) {
  if (!graph_.transfers) return;
  graph_.transfers->collectives.back().members[&member - members_.data()].end =
      graph_.enter_node(graph_.block.timeline_of(member.rank), member.end);
}

void CollectiveHub::count_crossing_bytes(std::uint64_t count) {
  const std::span<const links::Crossing> crossings = crossings_.of(members_[0].pattern, shares_);
  links::Crossing all;
  for (std::size_t i = 0; i < crossings.size(); ++i) {
    // Rounded as sums, since a host's members may each have a fraction of a byte.
    const links::Crossing before = std::exchange(all, {all.out + crossings[i].out, all.in + crossings[i].in});
    traffic_.collective_bytes[crossings_.part_of(shares_[i].rank)] +=
        {count * static_cast<std::uint64_t>(std::llround(all.out) - std::llround(before.out)),
         count * static_cast<std::uint64_t>(std::llround(all.in) - std::llround(before.in))};
  }
  common_.bytes = std::llround(all.in / crossings_.parts_in_use());
}

void CollectiveHub::keep_as_evidence(links::Evidence& evidence) const {
  if (evidence.slice_at(by_time_.front().time, std::ranges::max(members_, {}, &Arrival::leave).leave) ==
      nullptr)
    return;
  const auto& [communicator, scope, sequence] = common_.id;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const Arrival& member = members_[i];
    evidence.participations.push_back(
        {.collective = {communicator, static_cast<std::uint32_t>(scope), sequence},
         .member = shares_[i],
         .pattern = member.pattern,
         .function = member.function,
         .start = member.begin.time,
         .entered = member.enter,
         .end = member.leave,
         .queued = member.queued});
  }
}

void CollectiveHub::note_traffic() {
  const Pattern pattern = members_[0].pattern;
  shares_.clear();
  for (const Arrival& member : members_)
    shares_.push_back({member.rank, member.root == member.rank, member.sent, member.received});
  common_.bytes = links::block_bytes_of(pattern, shares_);
  common_.bulk = common_.bytes >= bulk_bytes;
  if (common_.unmatched && !graph_.block.clipped_at) ++traffic_.totals.unmatched_collectives;
  if (graph_.transfers) keep_transfer(*graph_.transfers);
  if (pattern == Pattern::handshake) return;
  const std::uint64_t count = graph_.block.count_at(members_[0].enter);
  traffic_.totals.collectives += count;
  if (common_.network) {
    traffic_.totals.network_collectives += count;
    count_crossing_bytes(count);
  } else {
    traffic_.totals.local_collective_bytes +=
        count * common_.bytes * (members_.size() - 1) *
        (pattern == Pattern::all_gather || pattern == Pattern::all_to_all ||
                 pattern == Pattern::uneven_all_to_all
             ? members_.size()
             : 1);
  }
  if (!common_.unmatched && std::ranges::none_of(members_, &Arrival::unfinished))
    keep_as_evidence(common_.network ? traffic_.network : traffic_.local);
}

}  // namespace mpiwhy
