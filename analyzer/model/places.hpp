#pragma once

// Where the time goes, in the user's own code.

#include <functional>

#include "analyzer/model/code.hpp"

namespace mpiwhy {

// A function and line of the user's code, with the library function that it called.
struct CodePlace {
  Place caller;   // empty if the trace does not show it
  Place through;  // a wrapper that it called, and that serves other callers too
  Place from;     // the user's code that called it, as most of its time shows
  std::string entry, library;
  std::string before;  // the MPI call that time without samples leads to; `caller` is that call's

  // Finds the same place in another run, whose lines may have moved.
  std::string identity() const {
    return caller.caller + '\n' + through.caller + '\n' + entry + '\n' + before;
  }
};

struct ActivityShare {
  Activity activity{};
  std::string function;  // that shows it
  double seconds = 0;
};

struct LimitWords {
  std::string_view name;    // in JSON
  std::string_view phrase;  // in a sentence or a table
};
constexpr LimitWords words_of(Limit limit) {
  constexpr std::array<LimitWords, limit_count> words = {{{},
                                                          {"core", "the core"},
                                                          {"memory_bandwidth", "memory bandwidth"},
                                                          {"memory_latency", "memory latency"}}};
  return words.at(static_cast<std::size_t>(limit));
}

// What limits a place's computing, by its samples.
struct LimitShares {
  std::array<double, limit_count> seconds{};
  // Of the time in which it went through data that no cache holds, and of the part in which it did so in
  // order.
  double in_memory = 0, streaming = 0;
  double byte_seconds = 0, streamed_bytes = 0;

  void add(const Inspection& inspection, double time);
  void add(const LimitShares& more, double factor = 1);
  double of(Limit limit) const { return seconds[static_cast<std::size_t>(limit)]; }
  // Both are 0 if unknown.
  double working_set_bytes() const { return in_memory > 0 ? byte_seconds / in_memory : 0; }
  double bytes_per_second() const { return streaming > 0 ? streamed_bytes / streaming : 0; }
};

struct PlaceShare : CodePlace {
  double seconds = 0;
  std::vector<ActivityShare> activities;  // most first
  std::vector<Rank> ranks;                // those with a notable part, where that is known
  bool is_start_or_end = false;
  LimitShares limits;
  Limit limit{};

  // The one with at least a third of its time, or null.
  const ActivityShare* activity() const;
  void scale(double factor);
};
using PlaceShares = std::vector<PlaceShare>;

// A piece of time, with its place found.
struct Spent {
  std::uint32_t place = 0;
  Rank rank = no_rank;
  Spending how{};
  std::optional<Activity> activity;
  std::uint32_t function = 0;  // that shows the activity, in Places::functions
  double seconds = 0;
  std::uint32_t path = 0;  // in Run::paths, for those of Places::in_calls
  bool flushes = false, is_child = false;
  Inspection inspection;
};

struct Places {
  std::vector<CodePlace> all;
  std::vector<std::string> functions;
  std::vector<Spent> critical;              // the run's length
  std::vector<Spent> outside;               // all ranks' time outside MPI, as in Profile::stacks
  std::vector<Spent> in_calls;              // all ranks' time in calls that is not waiting
  std::vector<Spent> stalls;                // the critical path's waits for a partner to come back into MPI
  std::vector<Spent> gpu_idle, gpu_copies;  // as in Profile
  std::vector<std::uint32_t> of_path;       // by Run::paths

  // Sums `weight` of each, and gives the places with a positive sum, most first.
  using Weight = std::function<double(const Spent&)>;
  PlaceShares sum(std::span<const Spent> times, const Weight& weight = &Spent::seconds) const;
  PlaceShares where(std::span<const Spent> times, const std::function<bool(const Spent&)>& test) const {
    return sum(times, [&](const Spent& spent) { return test(spent) ? spent.seconds : 0; });
  }
};

double seconds_of(const PlaceShares& places);
// Those with one identity become one.
PlaceShares by_identity(const PlaceShares& places);
// By how much each is longer than `factor` times what it is in `base`, most first.
PlaceShares grown_places(const PlaceShares& places, const PlaceShares& base, double factor);

}  // namespace mpiwhy
