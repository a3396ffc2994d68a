#pragma once

// What a finding says of its whole cause, around its first reason.

#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {

// Ends in a space, or is empty.
std::string opening_for(const Run& run, Cause cause);
// Each begins with a space, or is empty.
Sentences closing_for(const Run& run, Cause cause);
std::string on_places(Cause cause, const PlaceShares& places);

}  // namespace mpiwhy::wording
