#pragma once

#include <array>
#include "formats/convert/flat_table.hpp"
#include "formats/convert/handles.hpp"

namespace mpiwhy::formats::convert {

// Something that a call begins and that a request may end.
struct Operation {
  journal::Kind kind;  // of the item that described it
  std::uint8_t code;   // that item's Operation, Access or FileFlags
  bool is_meeting;
  Id object;  // a communicator, window or file
  std::int32_t peer;
  std::int32_t tag;
  std::uint64_t sent;
  std::uint64_t received;
  std::uint64_t id;  // in the archive; 0 until it has begun
};

// A call has at most a send and a receive.
class Operations {
 public:
  void add(const Operation& operation) {
    if (count_ < items_.size()) items_[count_++] = operation;
  }
  void clear() { count_ = 0; }
  Operation* begin() { return items_.data(); }
  Operation* end() { return items_.data() + count_; }

 private:
  std::array<Operation, 2> items_{};
  std::size_t count_ = 0;
};

struct Request {
  Operations operations;
  bool persistent = false;
  std::uint32_t pauses_before = 0;
};

// A rank's live requests. MPI gives one handle to many requests that are complete from the start, and may
// give a freed handle to another thread at once, so each handle has a queue.
class Requests {
 public:
  Request& add(Handle handle, Request request) {
    Queue& queue = queues_[handle];
    request.pauses_before = pauses_;
    // One that predates a pause must have ended unseen, as its handle has come round again.
    if (const Request* old = oldest(handle); old && (old->persistent || old->pauses_before != pauses_))
      queue = {};
    return queue.requests.emplace_back(request);
  }
  Request* oldest(Handle handle) {
    Queue& queue = queues_[handle];
    return queue.requests.empty() ? nullptr : &queue.requests[queue.first];
  }
  void remove_oldest(Handle handle) {
    Queue& queue = queues_[handle];
    if (queue.requests.empty() || 2 * ++queue.first < queue.requests.size()) return;
    queue.requests.erase(queue.requests.begin(),
                         queue.requests.begin() + static_cast<std::ptrdiff_t>(queue.first));
    queue.first = 0;
  }
  void note_pause() { ++pauses_; }

 private:
  struct Queue {
    std::vector<Request> requests;
    std::size_t first = 0;
  };
  FlatTable<Queue> queues_;
  std::uint32_t pauses_ = 0;
};

}  // namespace mpiwhy::formats::convert
