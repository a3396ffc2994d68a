#pragma once

#include <array>
#include <unordered_map>

#include "formats/otf2/events.hpp"

namespace mpiwhy {

// The operations that a rank has begun and not completed. Tracers mostly count their requests up and few are
// pending at once, so nearly all find a place in a small table, without an allocation.
class PendingRequests {
 public:
  using Request = formats::otf2::Request;
  enum class Kind : std::uint8_t { none, send, receive, collective };
  struct Operation {
    Kind kind = Kind::none;
    std::uint32_t index = 0;  // in the timeline's operations of that kind
  };

  // False if it takes the place of another with that id.
  bool add(Request request, Operation operation) {
    const bool is_new = take(request).kind == Kind::none;
    Place& place = places_[request % places_.size()];
    if (place.operation.kind != Kind::none) displaced_.emplace(place.request, place.operation);
    place = {request, operation};
    ++size_;
    return is_new;
  }

  // Of kind `none` if it is not pending.
  Operation take(Request request) {
    Place& place = places_[request % places_.size()];
    Operation found;
    if (place.request == request) std::swap(found, place.operation);
    if (found.kind == Kind::none && !displaced_.empty()) {
      if (const auto node = displaced_.extract(request)) found = node.mapped();
    }
    size_ -= found.kind == Kind::none ? 0 : 1;
    return found;
  }

  std::size_t size() const { return size_; }

 private:
  struct Place {
    Request request = 0;
    Operation operation;
  };

  std::array<Place, 256> places_{};
  std::unordered_map<Request, Operation> displaced_;
  std::size_t size_ = 0;
};

}  // namespace mpiwhy
