#pragma once

#include "analyzer/model/lines.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy::wording {

// "assemble (fem.c:41) in MatSetValues"
std::string name_of(const CodePlace& place, std::size_t name_width = lines::any_width);
// The same, with what it does there and who called it.
std::string described(const PlaceShare& place);
// As much of that as fits `room` characters.
std::string described(const PlaceShare& place, std::size_t room);
// With its names as long as `room` characters allow.
std::string name_within(const CodePlace& place, std::size_t room);
// "1.2 s in assemble (fem.c:41) and 0.3 s in ...": the few that are no trifles, or empty.
std::string largest_of(const PlaceShares& places);

// How to need less of what it mostly does. Empty for most.
std::string_view remedy_at(const PlaceShare& place);
// What may be worth trying at a place that no finding explains. It states no cause. Empty for most.
std::string hint_for(const PlaceShare& place);
// The function whose loop in Python takes most time, if that is at least `least` seconds; or empty.
std::string on_python_loop(const PlaceShares& places, double least);
// An activity that takes clearly more than the first place does, or empty.
std::string on_scattered_activity(const PlaceShares& places);
// How to get the names that these places lack, or empty.
std::string on_missing_names(const PlaceShares& places);

}  // namespace mpiwhy::wording
