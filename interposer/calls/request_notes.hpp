#pragma once

#include <array>
#include <atomic>

#include "formats/journal/hash.hpp"
#include "formats/journal/header.hpp"

namespace mpiwhy::interposer {

// What the totals need to know of a request once the timeline has stopped and no converter will match it up.
// Notes are overwritten when MPI reuses a handle and never removed, so threads share them without a lock.
class RequestNotes {
 public:
  using Handle = formats::journal::Handle;

  struct Note {
    std::atomic<Handle> request;
    std::uint64_t sent;      // by each start, if it is persistent
    std::uint64_t received;  // likewise, for a collective
    std::uint16_t receiver;  // the function that posted the receive, or 0 if it is none
    bool persistent;
  };

  Note& operator[](Handle request) {
    const std::size_t home = formats::journal::home_place(request, bits);
    const bool at_home = notes_[home].request.load(std::memory_order_relaxed) == request;
    return __builtin_expect(at_home, 1) ? notes_[home] : search(request, home);
  }

 private:
  // In a full table, a new request takes the place of an old one.
  [[gnu::noinline]] Note& search(Handle request, std::size_t home) {
    for (std::size_t step = 0; step < 32; ++step) {
      Note& note = notes_[(home + step) % notes_.size()];
      Handle holder = note.request.load(std::memory_order_relaxed);
      if (holder == request || (holder == 0 && note.request.compare_exchange_strong(holder, request)))
        return note;
    }
    notes_[home].request = request;
    return notes_[home];
  }

  static constexpr unsigned bits = 16;
  std::array<Note, 1U << bits> notes_;
};

inline RequestNotes request_notes;

}  // namespace mpiwhy::interposer
