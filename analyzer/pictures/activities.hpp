#pragma once

// What a rank does, in the colour of the cause of the same name.

#include <array>
#include <string>

#include "analyzer/causes/activity.hpp"
#include "analyzer/views/cause_style.hpp"
#include "analyzer/views/picture.hpp"

namespace mpiwhy::pictures {

// In the order in which they are stacked.
inline constexpr std::array drawn_activities = {
    Activity::startup, Activity::compute, Activity::cpu_contention,
    Activity::blocked, Activity::mpi_io,  Activity::local_communication,
    Activity::network, Activity::waiting, Activity::shutdown};

inline Time& time_in(ActivityTimes& times, Activity activity) {
  return times[static_cast<std::size_t>(activity)];
}

inline views::Key key_of(Activity activity) {
  const auto as_cause = [](Cause cause) {
    return views::Key{std::string(views::style_of(cause).label), std::string(views::style_of(cause).colour)};
  };
  switch (activity) {
    case Activity::startup: return as_cause(Cause::startup);
    case Activity::compute: return as_cause(Cause::compute);
    case Activity::cpu_contention: return as_cause(Cause::cpu_contention);
    case Activity::blocked: return as_cause(Cause::blocked);
    case Activity::network: return as_cause(Cause::network);
    case Activity::local_communication: return as_cause(Cause::local_communication);
    case Activity::mpi_io: return as_cause(Cause::mpi_io);
    case Activity::shutdown: return as_cause(Cause::shutdown);
    // Waiting is a symptom, and has no cause's colour.
    default: return {"Waiting for another rank", "#f0a050"};
  }
}

}  // namespace mpiwhy::pictures
