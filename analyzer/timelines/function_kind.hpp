#pragma once

#include <cstdint>
#include <string_view>

namespace mpiwhy {

// What a function's name tells beyond its records.
enum class FunctionKind : std::uint8_t {
  plain,
  init,
  finalize,
  session_finalize,
  control,  // may pause the recording or resume it
  poll,     // returns at once, and may have failed
  probe,    // blocks until a message is there, and leaves no record of it
  wait,
  file,
  collective,     // a blocking one that moves data, or a barrier
  neighbourhood,  // a collective that needs only some members
  window_sync,    // completes earlier one-sided calls
  window_lock,    // unmodelled too
  unmodelled,     // may wait for other processes in a way that no record shows
};

FunctionKind kind_of(std::string_view function);

}  // namespace mpiwhy
