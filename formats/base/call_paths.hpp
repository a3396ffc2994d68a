#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mpiwhy {

// Where a call was made from. Empty strings and line 0 mean unknown.
struct Place {
  std::string caller;
  std::string file;
  std::uint32_t line = 0;
  std::string library;                             // its path
  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs

  // A function without a symbol is called "library+0xoffset".
  bool is_nameless() const { return caller.empty() || caller.find("+0x") != std::string::npos; }
};

// The chains of callers that led to MPI calls and to samples, as a tree. Path i is place i alone, for as many
// as there are places; path 0 is the unknown place.
struct CallPaths {
  // For time that no sample shows.
  static constexpr std::uint32_t kernel = 1, child_processes = 2;
  static constexpr std::size_t deepest = 256;  // a damaged trace may have a cycle
  static constexpr std::size_t usual_depth = 64;

  struct Step {
    std::uint32_t place = 0;
    std::uint32_t outer = 0;         // the path that led there, or 0
    std::uint32_t function = place;  // the place at which the whole function begins
    bool is_inlined = false;
  };
  std::vector<Place> places;
  std::vector<Step> steps;

  std::uint32_t innermost(std::uint32_t path) const { return steps[path].place; }
  const Place& place_of(std::uint32_t path) const { return places[innermost(path)]; }

  // All three innermost first.
  std::vector<std::uint32_t> places_on(std::uint32_t path) const {
    std::vector<std::uint32_t> found;
    found.reserve(usual_depth);
    for (; path != 0 && found.size() < deepest; path = steps[path].outer) found.push_back(innermost(path));
    return found;
  }
  // Without those that were inlined.
  std::vector<std::uint32_t> functions_on(std::uint32_t path) const {
    std::vector<std::uint32_t> found;
    found.reserve(usual_depth);
    for (std::size_t depth = 0; path != 0 && depth < deepest; path = steps[path].outer, ++depth) {
      if (!steps[path].is_inlined) found.push_back(steps[path].function);
    }
    return found;
  }
  std::vector<std::string> callers_on(std::uint32_t path) const {
    std::vector<std::string> callers;
    for (const std::uint32_t place : places_on(path)) callers.push_back(places[place].caller);
    return callers;
  }
};

}  // namespace mpiwhy
