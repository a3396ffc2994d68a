#pragma once

#include <unordered_map>

#include "analyzer/matching/passes.hpp"

namespace mpiwhy {

struct CollectiveId {
  std::uint32_t communicator = 0;
  Scope scope{};
  std::uint32_t sequence = 0;
  auto operator<=>(const CollectiveId&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

// A rank's part in one collective, on its way to the worker that settles that collective.
struct Arrival {
  CollectiveId id;
  Pattern pattern{};
  bool unfinished = false;
  bool stops_rank = false;  // it is blocking, and the rank has no other thread
  Rank rank = 0, root = no_rank;
  CallIndex end = no_call;
  std::uint16_t function = 0;
  std::uint64_t sent = 0, received = 0;
  Moment begin;
  Time enter{}, leave{}, queued{};  // of the completing call
};

// The answer: what the rank's completing call depended on. One call may get several.
struct Release {
  CollectiveId id;
  Rank rank = 0;
  CallIndex begin = no_call, end = no_call;
  bool network = false, bulk = false;
  bool unmatched = false;  // members are missing, or called different collectives
  bool too_early = false;  // it left before a member that it needs had come, so the clocks are wrong
  bool standard_wait = false, cut = false;
  Rank awaited = no_rank;      // a member that never came
  Rank disagreeing = no_rank;  // see Unfinished
  std::uint16_t its_function = 0;
  Moment source;  // may not exist
  Time others_queued{};
  std::uint64_t bytes = 0;
  Rank last_to_wait =
      no_rank;  // of a non-blocking one: the member that was last to enter its completing call
};

// Settles collectives whose arrivals are all at hand.
class CollectiveHub {
 public:
  CollectiveHub(Graph& graph, Traffic& traffic);

  // `members` are the arrivals of one collective, by rank.
  void settle(std::span<const Arrival> members, Outbox<Release>& releases);

 private:
  struct Shape {
    std::uint32_t members = 0, hosts = 0;
  };

  const Shape& shape_of(std::uint32_t communicator);
  Release& release(const Arrival& member, const Moment& source, bool standard_wait);
  void release_from_all(const Arrival& member, bool standard_wait);
  void release_if_held_up(const Arrival& member);
  void settle_scan();
  void name_absentees(const Arrival& member);
  void note_traffic();
  void count_crossing_bytes(std::uint64_t count);
  void keep_as_evidence(links::Evidence& evidence) const;
  void keep_transfer(DataFlow& transfers);
  void await_transfer(const Arrival& member);

  Graph& graph_;
  Traffic& traffic_;
  links::Crossings crossings_;
  std::unordered_map<std::uint32_t, Shape> shapes_;

  // Of the collective being settled.
  std::span<const Arrival> members_;
  Outbox<Release>* releases_ = nullptr;
  std::vector<links::Member> shares_;
  std::vector<Moment> by_time_;
  std::optional<Moment> all_entered_;
  std::optional<std::vector<Rank>> absentees_;
  std::size_t dissenter_ = 0;  // among the members, or their count; found with the absentees
  Release common_;
  std::vector<NodeRef> join_inputs_;
};

}  // namespace mpiwhy
