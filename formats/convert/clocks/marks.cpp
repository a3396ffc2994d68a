#include "formats/convert/clocks/marks.hpp"

#include "formats/journal/hash.hpp"

namespace mpiwhy::formats::convert {

Marks::Marks(RankSummary& summary)
    : summary_(summary),
      capacity_(std::clamp<std::size_t>(2'000'000 / summary.ranks, 128, 32'768)),
      threshold_(summary.ranks > 1 ? ~std::uint64_t{0} : 0) {}

void Marks::send(Id communicator, std::int32_t to, std::int32_t tag, Ticks time) {
  const RankCommunicator& over = summary_.communicators[communicator];
  message(communicator, 2 * std::uint64_t{over.rank} + over.in_second_group, to, tag, time, false);
}

void Marks::receive(Id communicator, std::int32_t from, std::int32_t tag, Ticks time) {
  const RankCommunicator& over = summary_.communicators[communicator];
  const bool from_second_group = over.remote_size != 0 && !over.in_second_group;
  message(communicator, 2 * std::uint64_t(from) + from_second_group, over.rank, tag, time, true);
}

void Marks::message(Id communicator, std::uint64_t from, std::uint64_t to, std::int32_t tag, Ticks time,
                    bool is_effect) {
  constexpr std::uint32_t tag_classes =
      16;  // programs that count their steps in the tag must not fill memory
  const RankCommunicator& over = summary_.communicators[communicator];
  if (threshold_ == 0 || over.size + over.remote_size == 1) return;
  const std::uint64_t channel =
      over.identity + ((from << 24 | to) << 8 | static_cast<std::uint32_t>(tag) % tag_classes) * 2;
  keep({journal::mix(channel,
                     summary_.is_long ? journal::mix(tag, epoch_of(time)) : counts_[channel + is_effect]++),
        time, is_effect});
}

// A long recording's tags count, and come round again after millions of messages. That takes seconds, so the
// time since MPI_Init tells them apart; two ends that it gives different keys are merely no pair.
std::uint64_t Marks::epoch_of(Ticks time) const {
  constexpr unsigned about_a_second = 30;
  const RankClock& clock = summary_.clock;
  return clock.nanoseconds_in(static_cast<double>(time) - static_cast<double>(clock.initialized)) >>
         about_a_second;
}

void Marks::meeting(Id communicator, Ticks enter, Ticks leave, std::optional<std::uint64_t> number) {
  const RankCommunicator& over = summary_.communicators[communicator];
  if (threshold_ == 0 || over.size == 1 || over.remote_size != 0) return;
  const std::uint64_t key = journal::mix(~over.identity, number ? *number : counts_[~over.identity]++);
  keep({key, enter, false});
  keep({key, leave, true});
}

void Marks::keep(const Mark& mark) {
  if (mark.key < threshold_) add(mark);
}

[[gnu::noinline]] void Marks::add(const Mark& mark) {
  summary_.marks.push_back(mark);
  if (summary_.marks.size() < capacity_) return;
  threshold_ /= 2;
  std::erase_if(summary_.marks, [&](const Mark& kept) { return kept.key >= threshold_; });
}

}  // namespace mpiwhy::formats::convert
