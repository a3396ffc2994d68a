#include "analyzer/replay/collective_hub.hpp"

#include <bit>
#include <tuple>

namespace mpiwhy {
namespace {

// The data that one member has for one other, from the bytes that Score-P's conventions call sent.
std::uint64_t block_bytes_of(std::span<const Arrival> members) {
  const auto size = static_cast<double>(members.size());
  double sent = 0;
  for (const Arrival& member : members) sent += static_cast<double>(member.sent);
  switch (members[0].pattern) {
    case Pattern::all_reduce:
    case Pattern::all_gather:
    case Pattern::uneven_all_to_all:
    case Pattern::all_to_all: return static_cast<std::uint64_t>(sent / (size * size));
    case Pattern::scan: return static_cast<std::uint64_t>(2 * sent / (size * (size + 1)));
    default: return static_cast<std::uint64_t>(sent / size);
  }
}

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

CollectiveHub::CollectiveHub(Graph& graph, Traffic& traffic, std::uint64_t own_parts)
    : graph_(graph), traffic_(traffic), sampler_(graph.block, own_parts) {}

const CollectiveHub::Shape& CollectiveHub::shape_of(std::uint32_t communicator) {
  const auto [entry, added] = shapes_.try_emplace(communicator);
  if (added) {
    std::vector<std::uint32_t> hosts;
    const Definitions& definitions = graph_.block.definitions;
    for_each_member(definitions, communicator,
                    [&](Rank rank) { hosts.push_back(definitions.host_of(rank)); });
    std::ranges::sort(hosts);
    entry->second = {static_cast<std::uint32_t>(hosts.size()),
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
  std::sort(by_time_.begin(), by_time_.end(), [](const Moment& a, const Moment& b) {
    return a < b || (!(b < a) && std::tie(a.ref.worker, a.ref.node) < std::tie(b.ref.worker, b.ref.node));
  });
  note_traffic(shape);

  if (pattern == Pattern::scan && !common_.unmatched) return settle_scan();
  const bool to_root = flows_to_root(pattern);
  const bool from_root = flows_from_root(pattern);
  const Arrival* root = to_root || from_root ? find_root(members) : nullptr;
  // Making or freeing a handle synchronized only if nobody left before the last one came.
  const bool synchronized =
      pattern != Pattern::handshake || std::ranges::all_of(members, [&](const Arrival& member) {
        return by_time_.back().precedes(member.leave);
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
    all_entered_->ref = graph_.join(join_inputs_);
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
      latest.ref = graph_.join(std::array{latest.ref, earlier.ref});
    }
    prefix = latest;
  });
}

void CollectiveHub::name_absentees(const Arrival& member) {
  release(member, {}, false);
  if (!absentees_) {
    absentees_.emplace();
    for_each_member(graph_.block.definitions, member.id.communicator, [&](Rank rank) {
      if (absentees_->size() < Unfinished().awaited.size() && find_member(members_, rank) == nullptr)
        absentees_->push_back(rank);
    });
  }
  for (const Rank rank : *absentees_) release(member, {}, false).awaited = rank;
}

void CollectiveHub::keep_transfer(DataFlow& transfers, const Arrival* root) {
  const Pattern pattern = members_[0].pattern;
  auto& kept = transfers.collectives.emplace_back(
      CollectiveTransfer{pattern, root == nullptr ? no_rank : root->rank, common_.bytes});
  for (const Arrival& member : members_)
    kept.members.push_back(
        {member.rank, member.begin.ref.node, !flows_from_root(pattern) || &member == root});
}

void CollectiveHub::await_transfer(const Arrival& member) {
  if (!graph_.transfers) return;
  graph_.transfers->collectives.back().members[&member - members_.data()].end =
      graph_.enter_node(graph_.block.timeline_of(member.rank), member.end);
}

void CollectiveHub::note_traffic(const Shape& shape) {
  const Arrival& first = members_[0];
  const std::uint64_t block = block_bytes_of(members_);
  common_.bulk = block >= bulk_bytes;
  common_.bytes = block;
  if (common_.unmatched && !graph_.block.clipped_at) ++traffic_.totals.unmatched_collectives;
  if (graph_.transfers) keep_transfer(*graph_.transfers, find_root(members_));
  if (first.pattern == Pattern::handshake) return;
  ++traffic_.totals.collectives;
  if (!common_.network) return;
  common_.bytes = bytes_over_link(first.pattern, block, shape.members, shape.members / shape.hosts, true);
  ++traffic_.totals.network_collectives;
  traffic_.totals.collective_link_bytes += common_.bytes;
  const bool starts_with_first =
      flows_from_root(first.pattern) || flows_to_root(first.pattern) || first.pattern == Pattern::scan;
  const Time start = starts_with_first ? by_time_.front().time : by_time_.back().time;
  if (common_.unmatched || !sampler_.takes(start)) return;
  const Time end = std::ranges::max(members_, {}, &Arrival::leave).leave;
  // Even the smallest needs a step for each doubling of the hosts.
  const auto steps = static_cast<std::int64_t>(common_.bulk ? 1 : std::bit_width(shape.hosts - 1));
  const bool disturbed = common_.bytes < bulk_bytes && disturbs(common_.others_queued, end - start);
  if (end > start && !disturbed)
    traffic_.collective_flights.push_back({0, start, start + (end - start) / steps, common_.bytes});
}

}  // namespace mpiwhy
