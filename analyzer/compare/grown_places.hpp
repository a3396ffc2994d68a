#pragma once

#include "analyzer/views/document.hpp"
#include "analyzer/wording/places.hpp"

namespace mpiwhy::compare {

// The few that make a notable part of `change`.
inline views::Facts grown_places_of(const PlaceShares& places, double change) {
  constexpr std::size_t most = 3;
  views::Facts facts;
  for (const PlaceShare& place : std::span(places).first(std::min(places.size(), most))) {
    if (place.seconds / change >= least_finding_share)
      facts.lines.emplace_back(views::change_cell(place.seconds).text, wording::described(place));
  }
  return facts;
}

}  // namespace mpiwhy::compare
