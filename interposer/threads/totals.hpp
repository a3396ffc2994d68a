#pragma once

#include <array>
#include <atomic>

#include "formats/journal/digest.hpp"
#include "interposer/threads/functions.hpp"

namespace mpiwhy::interposer {

// The calls of each function after the timeline has stopped. All threads count in the rank's first journal,
// so that those which have none are counted too.
class Totals {
 public:
  using Total = formats::journal::Total;

  void keep_in(formats::journal::Header& header) { header_ = &header; }

  void add(std::uint32_t function, std::uint64_t Total::*field, std::uint64_t amount) {
    formats::journal::Header* header = header_;
    if (!header || amount == 0) return;
    std::size_t number = numbers_[function];
    if (number == 0) numbers_[function] = number = enter(*header, function);
    __atomic_fetch_add(&(header->totals[number - 1].*field), amount, __ATOMIC_RELAXED);
  }
  void add(std::uint32_t function, const formats::journal::SiteTotal& more) {
    add(function, &Total::calls, more.calls);
    add(function, &Total::ticks, more.ticks);
    add(function, &Total::bytes_sent, more.sent);
    add(function, &Total::bytes_received, more.received);
  }

 private:
  // Two threads may enter one function at once. The converter adds those up.
  [[gnu::noinline]] std::size_t enter(formats::journal::Header& header, std::uint32_t function) {
    const std::size_t number = std::min<std::size_t>(++used_, header.totals.size());
    auto& name = header.totals[number - 1].function;
    (number < header.totals.size() ? functions[function].name : "other MPI functions")
        .copy(name.data(), name.size() - 1);
    return number;
  }

  std::atomic<formats::journal::Header*> header_;
  std::array<std::atomic<std::uint16_t>, function_count> numbers_;
  std::atomic<std::size_t> used_;
};

inline Totals totals;

}  // namespace mpiwhy::interposer
