#pragma once

// Decides which stacks are one place. A line that calls a library is a place for each function that it calls;
// a function's own computing is one place, at its hottest line.

#include <unordered_map>

#include "analyzer/model/places.hpp"
#include "analyzer/places/stack_reading.hpp"

namespace mpiwhy {

class Locator {
 public:
  // The lists have every stack that will be asked for. The first is the run's length. The samples
  // `inside` calls have a reading and a line, but no place.
  Locator(const Job& job, std::span<const std::span<const StackTime>> lists,
          std::span<const StackTime> inside);

  std::uint32_t place_of(const StackTime& stack) const { return stacks_.at(key_of(stack)).place; }
  const Reading& reading_of(const StackTime& stack) const { return stacks_.at(key_of(stack)).reading; }
  // Samples and calls of one line have the same.
  std::uint32_t line_of(const StackTime& stack) const { return stacks_.at(key_of(stack)).line; }

  std::vector<CodePlace> places;

 private:
  enum class Role : std::uint8_t { sample, call, before_call };
  using Key = std::tuple<std::uint32_t, std::uint32_t, std::optional<std::uint16_t>, Role>;
  struct Stack {
    Reading reading;
    std::string entry, library, before;
    double seconds = 0;
    bool has_place = false;
    std::uint32_t line = 0, place = 0;
  };
  using Group = std::vector<Stack*>;

  static Key key_of(const StackTime& stack);
  void read_stacks(std::span<const StackTime> length);
  void name_entry(const Key& key, Stack& stack) const;
  void add_line(Group line, std::map<std::string, Group>& functions);
  void add_calls(const Group& calls);
  void add_place(const Group& group, std::size_t depth);
  const Place& own_frame(const Stack& stack, std::size_t depth);

  const Job& job_;
  std::map<Key, Stack> stacks_;
  std::unordered_map<std::uint32_t, Place> own_frames_;  // as they are shown, by place
};

}  // namespace mpiwhy
