#pragma once

#include <array>
#include <vector>
#include "formats/convert/events/handles.hpp"
#include "formats/journal/flat_table.hpp"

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
  void assign(const Operations& other) {
    for (count_ = 0; count_ < other.count_; ++count_) items_[count_] = other.items_[count_];
  }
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
  struct Queue {
    std::vector<Request> places;
    std::size_t first = 0, end = 0;

    Request* oldest() { return first == end ? nullptr : &places[first]; }
    void remove_oldest() {
      if (++first >= end) first = end = 0;
    }
    [[gnu::noinline]] void make_room() {
      places.erase(places.begin(), places.begin() + static_cast<std::ptrdiff_t>(first));
      end -= std::exchange(first, 0);
      places.resize(std::max<std::size_t>(2 * end, 1));
    }
  };

  Request& add(Handle handle, const Operations& operations, bool persistent) {
    Queue& queue = queues_[handle];
    // One that predates a pause must have ended unseen, as its handle has come round again.
    if (const Request* old = queue.oldest(); old && (old->persistent || predates_pause(*old)))
      queue.first = queue.end = 0;
    if (queue.end == queue.places.size()) queue.make_room();
    Request& request = queue.places[queue.end++];
    request.operations.assign(operations);
    request.persistent = persistent;
    request.pauses_before = pauses_;
    return request;
  }
  Queue& with(Handle handle) { return queues_[handle]; }
  void note_pause() { ++pauses_; }
  bool predates_pause(const Request& request) const { return request.pauses_before != pauses_; }

 private:
  journal::FlatTable<Queue> queues_;
  std::uint32_t pauses_ = 0;
};

}  // namespace mpiwhy::formats::convert
