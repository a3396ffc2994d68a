#pragma once

#include "formats/convert/summary.hpp"
#include "formats/journal/flat_table.hpp"

namespace mpiwhy::formats::convert {

// Collects a bounded sample of a rank's messages and collectives, from which the hosts' clocks are aligned.
// The n-th receive on a channel cannot end before its n-th send began. Both ends get the same key for that
// pair, and keep the keys below a threshold, so they keep the same pairs without talking.
class Marks {
 public:
  explicit Marks(RankSummary& summary);

  void send(Id communicator, std::int32_t to, std::int32_t tag, Ticks time);
  void receive(Id communicator, std::int32_t from, std::int32_t tag, Ticks time);
  // A collective that nobody can leave before all have entered.
  void meeting(Id communicator, Ticks enter, Ticks leave, std::optional<std::uint64_t> number);
  // After calls have gone unrecorded, the two ends no longer count alike.
  void lose_count() { threshold_ = 0; }

 private:
  void message(Id communicator, std::uint64_t from, std::uint64_t to, std::int32_t tag, Ticks time,
               bool is_effect);
  std::uint64_t epoch_of(Ticks time) const;
  void keep(const Mark& mark);
  void add(const Mark& mark);

  RankSummary& summary_;
  std::size_t capacity_;
  std::uint64_t threshold_;
  journal::FlatTable<std::uint64_t> counts_;
};

}  // namespace mpiwhy::formats::convert
