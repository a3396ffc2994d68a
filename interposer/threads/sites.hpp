#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "formats/journal/flat_table.hpp"
#include "interposer/sampling/stack_walk.hpp"
#include "interposer/storage/ring.hpp"
#include "interposer/threads/repeats.hpp"

namespace mpiwhy::interposer {

// Gives each (function, call path) of one thread an id, and defines it in the journal.
//
// A stack walk costs microseconds, so it is done once per return address and stack pointer. Those two do not
// fix the path above them, so a cached path is confirmed by re-reading the words that the walk read. The
// latest path from each place is tried first. Where the stack differs from it, a table gives a path that goes
// the stack's way there. So finding one takes a step per fork, however many paths there are.
class Sites {
 public:
  // Of a call that a language binding makes for its own needs, and that the application did not.
  static constexpr std::uint32_t not_the_applications = journal::hidden_site;

  // `on_stuck_ring` is called if the writer thread does not give the ring back.
  Sites(Ring& ring, void (*on_stuck_ring)()) : ring_(ring), on_stuck_ring_(on_stuck_ring) {}

  // Once the definitions have taken this much, a new site is its innermost caller alone.
  void keep_within(std::uint64_t bytes) { bytes_left_ = static_cast<std::int64_t>(bytes); }

  // After a library may have been unloaded.
  void forget_unloaded_code() noexcept;
  bool knows_unloaded_code() const { return unloads_seen_ != LoadedCode::unloads(); }

  // By site, from 1.
  const std::vector<std::uint16_t>& functions_of_sites() const { return functions_; }
  Repeats& repeats_of(std::uint32_t site) { return repeats_[site]; }

  // `frame` is the handler's.
  [[gnu::always_inline]] std::uint32_t find(std::uint32_t function, Caller caller, Address frame) {
    const Path* path = buckets_[bucket_of(caller)];
    return __builtin_expect(fits(path, function, caller), 1) ? path->site : search(function, caller, frame);
  }

  // For the site that `find` has just given. It fills in the path.
  void keep_shortcut(std::uint32_t site, QueryShortcut shortcut);
  // Null unless the call has the path of the last query from its place.
  [[gnu::always_inline]] const QueryShortcut* shortcut_for(std::uint32_t function, Caller caller) const {
    const QueryShortcut& known = shortcuts_[place_of_shortcut(caller)];
    const bool fits = known.caller.return_address == caller.return_address &&
                      known.caller.stack == caller.stack && known.function == function;
    return __builtin_expect(fits, 1) && is_last(*first_difference(known.links)) ? &known : nullptr;
  }

 private:
  static constexpr std::size_t max_depth = 20;
  static constexpr std::size_t max_links = 2 * max_depth + 4;  // a frame may have a pointer too
  static constexpr unsigned bucket_bits = 11;
  static constexpr std::size_t shortcut_count = 128;

  struct Return {
    const LoadedObject* object;
    Address address;
  };

  struct Question {
    std::uint32_t function;
    Caller caller;
    Address frame;
    std::uint32_t site;  // the answer
  };

  // No stack has it, so a comparison needs no other end.
  static constexpr Address not_last_value = 0, last_value = 1;
  static StackWord last_link() { return {reinterpret_cast<Address>(&not_last_value), last_value}; }
  static bool is_last(const StackWord& link) { return link.slot == last_link().slot; }
  [[gnu::always_inline]] static const StackWord* first_difference(const StackWord* link) {
    while (*reinterpret_cast<const Address*>(link->slot) == link->value) ++link;
    return link;
  }

  struct Path {
    Caller caller;
    std::uint32_t function;
    std::uint32_t site;
    bool in_script;
    std::array<StackWord, max_links + 1> links;     // up to last_link
    std::array<std::uint64_t, max_links + 1> keys;  // hashes of the way up to each link

    [[gnu::always_inline]] bool starts_at(std::uint32_t called, Caller from) const {
      return caller.return_address == from.return_address && caller.stack == from.stack && function == called;
    }
  };

  [[gnu::always_inline]] static bool fits(const Path* path, std::uint32_t function, Caller caller) {
    return __builtin_expect(path && path->starts_at(function, caller), 1) &&
           is_last(*first_difference(path->links.data()));
  }
  std::uint64_t root_of(std::uint32_t function, Caller caller) const {
    return journal::mix(journal::mix(function + script_, caller.return_address), caller.stack);
  }
  static std::size_t bucket_of(Caller caller) {
    return journal::home_place(caller.return_address ^ caller.stack << 20, bucket_bits);
  }

  static std::size_t place_of_shortcut(Caller caller) {
    return (caller.return_address ^ caller.stack >> 4) % shortcut_count;
  }

  std::uint32_t search(std::uint32_t function, Caller caller, Address frame) noexcept;
  const Path* cached(std::uint32_t function, Caller caller);
  const Path& make_latest(const Path& path);
  void cache(std::uint32_t function, Caller caller, std::uint32_t site, std::span<const StackWord> links);
  bool has_timer();
  void forget_paths();
  bool is_full() const;
  template <class Task>
  bool run_aside(const Task& task, bool needs_open_signals);
  std::uint32_t look_up_aside(bool walks) noexcept;
  std::uint32_t walk(std::uint32_t function, Caller caller, Address frame);
  std::uint32_t site_alone(std::uint32_t function, Address return_address);
  std::uint32_t site_of(std::uint32_t function, std::span<const Return> returns);
  std::uint32_t define(std::uint32_t function, std::span<const Return> returns);
  std::uint64_t module_id(const LoadedObject& object);

  std::array<const Path*, 1U << bucket_bits> buckets_{};
  std::array<QueryShortcut, shortcut_count> shortcuts_{};
  Ring& ring_;
  void (*on_stuck_ring_)();
  std::deque<Path> paths_;
  journal::FlatTable<const Path*> path_by_key_;
  journal::FlatTable<std::uint32_t> sites_alone_;  // of callers whose stacks are not walked
  journal::FlatTable<std::uint32_t> site_by_hash_;
  std::vector<const LoadedObject*> modules_;
  std::vector<std::uint16_t> functions_{0};
  std::vector<Repeats> repeats_{1};  // by site
  std::int64_t bytes_left_ = INT64_MAX;
  std::uint64_t script_ = 0;  // python::fingerprint of the call that is being looked up
  Question question_{};
  const Path* nearest_ = nullptr;  // the cached path that goes its way for longest
  Ticks asked_for_timer_at_ = 0;
  bool has_timer_ = false;
  Ticks created_at_ = Clock::now();
  Ticks walking_ticks_ = 0;
  std::uint32_t unloads_seen_ = LoadedCode::unloads();
};

}  // namespace mpiwhy::interposer
