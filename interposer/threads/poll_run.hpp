#pragma once

#include "interposer/storage/ring.hpp"
#include "interposer/threads/repeats.hpp"

namespace mpiwhy::interposer {

// A thread's latest run of failed polls. It grows in place for as long as nothing else is written.
//
// Where polls follow each other so closely that the clock would cost more than they do, most are counted
// without it. A delay among those may have been inside a poll or between two. So polls go untimed only while
// such delays are under 1% of the time; or for a while after timed polls, in just such a run, have shown that
// nearly all lie between them.
class PollRun {
 public:
  explicit PollRun(Ring& ring) : ring_(ring) {}

  [[gnu::always_inline]] bool goes_on_untimed(const Repeats& site) const {
    return untimed_left_ != 0 && follows_failure() && site.position >= begin_ && ring_.can_change(begin_);
  }
  [[gnu::always_inline]] void count_untimed(const Repeats& site) {
    auto& share = ring_.body_at<journal::Polls>(site.position);
    ++share.calls;
    share.ticks += site.ticks_each;
    --untimed_left_;
  }

  // Whether the last that the thread did, but for counted queries, was a failed poll.
  bool follows_failure() const { return ring_.written() == failed_at_; }
  // At the first reading of the clock in or before a poll. Gives the time up to which all is accounted for.
  Ticks account_for(Ticks last_time, Ticks now);
  bool are_delays_between_polls() const;
  // After a timed poll.
  void note_recorded(Ticks took, bool has_failed);
  void fold(std::uint32_t site, Repeats& repeats, Ticks enter, Ticks leave);

 private:
  bool is_open() const { return follows_failure() && end_ == failed_at_ && ring_.can_change(begin_); }
  void note_duration(Ticks took);
  void note_delay_between(Ticks delay);
  void leave_some_untimed(Ticks now);

  Ring& ring_;
  std::uint64_t begin_ = 0, end_ = 0, failed_at_ = 0;  // positions
  std::uint32_t untimed_left_ = 0, untimed_ = 0;       // of those after the last timed poll
  std::uint64_t polls_ = 0, polls_when_timed_ = 0;
  Ticks timed_at_ = 0, turn_ = 0;
  bool is_quick_ = false;                         // the run, up to its last timed poll
  Ticks delays_between_ = 0, delays_inside_ = 0;  // in quick runs, and mostly the latest
  Ticks new_delays_ = 0, new_delay_count_ = 0;    // of those between
  Ticks delays_unplaced_ = 0, unplaced_allowed_ = 0;
  Ticks created_at_ = Clock::now(), reading_ = Clock::cost_of_reading();
  Ticks microsecond_ = Clock::from_microseconds(1);
};

}  // namespace mpiwhy::interposer
