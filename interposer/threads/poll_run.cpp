#include "interposer/threads/poll_run.hpp"

#include <algorithm>
#include <utility>

namespace mpiwhy::interposer {
namespace {

using journal::Polls;

// In microseconds. The clock adds a few percent to a slower turn of a polling loop.
constexpr Ticks slowest_untimed_turn = 1, longest_untimed = 20;
// Interrupts take less, and so does what the analyzer takes for a part of the wait in any case.
constexpr Ticks least_delay = 20;
// One long phase between two polls says little of later delays.
constexpr Ticks most_of_one_delay = 1000;

}  // namespace

Ticks PollRun::account_for(Ticks last_time, Ticks now) {
  const std::uint32_t untimed = std::exchange(untimed_, 0) - std::exchange(untimed_left_, 0);
  if (untimed != 0) note_untimed_calls(ring_.header(), untimed);
  is_quick_ = is_quick_ && follows_failure();
  if (!follows_failure() || now < last_time) return last_time;
  polls_ += untimed;
  if (untimed != 0 && is_open())
    ring_.body_at<Polls>(begin_).run_end = last_time = std::min(now, last_time + untimed * turn_);
  const Ticks delay = now - last_time;
  if (delay > least_delay * microsecond_ && untimed != 0) delays_unplaced_ += delay;
  if (delay > least_delay * microsecond_ && untimed == 0 && is_quick_)
    note_delay_between(std::min(delay, most_of_one_delay * microsecond_));
  return last_time;
}

// It takes several, or a program whose delays take turns could always be seen at the same kind.
void PollRun::note_delay_between(Ticks delay) {
  constexpr Ticks several = 8, unplaced_for_each = 32, remembered = 100 * most_of_one_delay;
  delays_between_ += delay;
  new_delays_ += delay;
  if (delays_between_ + delays_inside_ > remembered * microsecond_) {
    delays_between_ /= 2;
    delays_inside_ /= 2;
  }
  if (++new_delay_count_ < several) return;
  if (are_delays_between_polls()) unplaced_allowed_ += unplaced_for_each * new_delays_;
  new_delays_ = new_delay_count_ = 0;
}

bool PollRun::are_delays_between_polls() const {
  constexpr Ticks one_in = 20;
  return delays_between_ > one_in * delays_inside_;
}

void PollRun::note_duration(Ticks took) {
  if (took > least_delay * microsecond_ && is_quick_)
    delays_inside_ += std::min(took, most_of_one_delay * microsecond_);
}

void PollRun::note_recorded(Ticks took, bool has_failed) {
  note_duration(took);
  if (has_failed) failed_at_ = ring_.written();
}

void PollRun::fold(std::uint32_t site, Repeats& repeats, Ticks enter, Ticks leave) {
  constexpr std::size_t item_words = 1 + journal::words_in<Polls>;
  const Ticks took = leave - enter;
  note_duration(took);
  repeats.ticks_each = static_cast<std::uint32_t>(took - std::min(took, reading_));
  const bool has_share = repeats.position >= begin_;
  if (is_open() && (has_share || end_ - begin_ < journal::max_sites_in_run * item_words)) {
    ring_.body_at<Polls>(begin_).run_end = leave;
    if (has_share) {
      ring_.body_at<Polls>(repeats.position).ticks += took;
      ++ring_.body_at<Polls>(repeats.position).calls;
      return leave_some_untimed(leave);
    }
    repeats.position = ring_.written();
    ring_.put(journal::Kind::polls, site, Polls{1, took});
  } else {
    ring_.put(journal::Kind::time, 0, enter);  // also parts this run from one just before it
    begin_ = repeats.position = ring_.written();
    ring_.put(journal::Kind::polls, site, Polls{1, took, enter, leave});
    polls_ = 0;
    is_quick_ = false;
  }
  polls_when_timed_ = ++polls_;
  timed_at_ = leave;
  end_ = failed_at_ = ring_.written();
}

// Another call may end the run before the clock is read again, so they are only a part of it.
void PollRun::leave_some_untimed(Ticks now) {
  constexpr std::uint64_t part_of_run = 4, fewest = 2;
  constexpr Ticks unplaced_one_in = 100;
  const Ticks took = now - std::exchange(timed_at_, now);
  ++polls_;
  const std::uint64_t turns = polls_ - std::exchange(polls_when_timed_, polls_);
  is_quick_ = polls_ >= fewest * part_of_run && took <= turns * slowest_untimed_turn * microsecond_;
  if (!is_quick_ || delays_unplaced_ > (now - created_at_) / unplaced_one_in + unplaced_allowed_) return;
  turn_ = took / turns + 1;
  untimed_left_ = untimed_ =
      static_cast<std::uint32_t>(std::min(polls_ / part_of_run, longest_untimed * microsecond_ / turn_));
}

}  // namespace mpiwhy::interposer
