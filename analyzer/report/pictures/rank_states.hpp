#pragma once

// What a rank does, in the colour of the cause of the same name.

#include <array>
#include <string>

#include "analyzer/model/rank_state.hpp"
#include "analyzer/views/cause_style.hpp"
#include "analyzer/views/picture.hpp"

namespace mpiwhy::pictures {

// In the order in which they are stacked.
inline constexpr std::array<RankState, 11> drawn_states = {Cause::startup,
                                                           Cause::untraced,
                                                           Cause::compute,
                                                           Cause::cpu_contention,
                                                           Cause::blocked,
                                                           Cause::mpi_io,
                                                           Cause::local_communication,
                                                           Cause::network,
                                                           waiting_in_mpi,
                                                           Cause::hang,
                                                           Cause::shutdown};

inline views::Key key_of(RankState state) {
  // Waiting is a symptom, and has no cause's colour.
  if (!state) return {"Waiting for another rank", "#f1a457"};
  return {std::string(words_of(*state).label), std::string(views::style_of(*state).colour)};
}

}  // namespace mpiwhy::pictures
