#pragma once

// What a finding says of its whole cause, beside its reasons. Each is empty for some causes.

#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {

// One short sentence on how much there was of it.
std::string figure_for(const Run& run, Cause cause);
// The rest, for the details.
Sentences totals_for(const Run& run, Cause cause);

// The largest of the places that share `seconds`; or else the call at which the cause shows.
std::string on_largest_place(const Run& run, Cause cause, const PlaceShares& places, double seconds,
                             std::size_t name_width);
// All that are no trifles, with their whole names; empty if `told` has the only one.
std::string on_places(Cause cause, const PlaceShares& places, std::string_view told);

}  // namespace mpiwhy::wording
