#pragma once

// Turns a trace's events into whole calls, one rank after another.

#include <optional>

#include "analyzer/views/export/export.hpp"
#include "formats/otf2/events.hpp"

namespace mpiwhy::exporting {

struct Call {
  Rank rank = 0;
  std::uint32_t thread = 0;
  formats::otf2::Entry entry;
  std::uint32_t place = 0;
  Time leave{};
  bool unfinished = false;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint32_t messages = 0;
  std::optional<formats::otf2::Envelope> envelope;  // if all the call's messages have one peer and tag
  std::optional<Rank> root;
};

// MPI matches messages in this order: by their calls' times, and within a call by a running number.
using Posting = std::pair<Time, std::uint64_t>;

// One end of a point-to-point message.
struct MessageEnd {
  formats::otf2::Envelope envelope;
  Posting posted;
  Time drawn_at{};  // inside the call that sent or received it
  std::uint32_t thread = 0;
  bool is_send = false;
  bool is_selected = false;
  bool is_cancelled = false;
};

struct CallHandlers {
  std::function<void(const Call&)> call;  // only selected ones
  // After a rank's calls: all its messages, selected or not. They are only kept if this is set.
  std::function<void(Rank, std::vector<MessageEnd>&)> messages;
};

std::uint64_t read_calls(const formats::otf2::Definitions& trace, const Selection& selection,
                         const CallHandlers& handlers, const Destination& destination);

}  // namespace mpiwhy::exporting
