#include "analyzer/replay/call_loops.hpp"

#include <utility>

namespace mpiwhy {
namespace {

// More than the 26 neighbours of a cell in three dimensions. A collective has no such excuse.
constexpr CallIndex fewest_calls = 32, fewest_collectives = 4;
// As in lock, get and unlock.
constexpr std::size_t most_lines = 3;
// Within a host a small call is so quick that the loop's own few lines take longer. Between hosts, the calls
// must take most of the time; else it is the latency that is to blame.
constexpr Time::rep most_local_work = 16, least_network_calls = 4;

class Loop {
 public:
  Loop(const Timeline& timeline, std::span<const Direction> directions, SiteTable& sites)
      : timeline_(timeline), directions_(directions), sites_(sites) {}

  void add(CallIndex index) {
    const Call& call = timeline_.calls[index];
    if (lines_ > 0 && !follows_closely(timeline_.calls[index - 1], call)) close(index);
    if (call.bulk || call.file || call.end_mark) return close(index);
    if (std::find(paths_.begin(), paths_.begin() + lines_, call.path) == paths_.begin() + lines_) {
      // Several lines are only a loop if they all come round again.
      if (lines_ == most_lines || index - first_ > 4 * lines_) close(index);
      if (lines_ == 0) first_ = index;
      paths_[lines_++] = call.path;
    }
  }

 private:
  // A wait is a partner's work, and fewer calls would not shorten it.
  static bool follows_closely(const Call& last, const Call& call) {
    const Time work = call.enter - last.leave, in_calls = last.transfer() + call.transfer();
    return call.network || last.network ? least_network_calls * work <= in_calls
                                        : work <= most_local_work * in_calls;
  }

  void close(CallIndex end) {
    if (std::exchange(lines_, 0) == 0 || end - first_ < fewest_collectives) return;
    auto calls = std::span(timeline_.calls).subspan(first_, end - first_);
    if (calls.size() < fewest_calls) {
      const auto is_like_last = [&](const Call& call) {
        return call.collective && call.site() == calls.back().site();
      };
      calls = calls.last(std::find_if_not(calls.rbegin(), calls.rend(), is_like_last) - calls.rbegin());
      if (calls.size() < fewest_collectives) return;
    }
    const bool exchanges = is_exchange(calls.last(std::min<std::size_t>(calls.size(), fewest_calls / 2)));
    for (const Call& call : calls) {
      SiteFigures& site = sites_[call.site()];
      const Stall& stall = timeline_.stall_of(&call - timeline_.calls.data());
      const Time transfer = call.transfer() - stall.contention - timeline_.recorder_in(call, stall);
      site.looped += transfer;
      if (exchanges) site.exchanged += transfer;
    }
  }

  // One line of a script may send and receive for a collective of its own.
  bool is_exchange(std::span<const Call> calls) const {
    const Call *send = nullptr, *receive = nullptr;
    for (const Call& call : calls) {
      if (directions_[call.function].sends) send = &call;
      if (directions_[call.function].receives) receive = &call;
    }
    return send && receive && (send == receive || send->path != receive->path || send->path == 0);
  }

  const Timeline& timeline_;
  std::span<const Direction> directions_;
  SiteTable& sites_;
  std::array<std::uint32_t, most_lines> paths_{};
  std::size_t lines_ = 0;
  CallIndex first_ = 0;
};

}  // namespace

std::vector<Direction> directions_of(const Job& job) {
  std::vector<Direction> directions;
  for (const std::string& function : job.functions) {
    const auto has = [&](const char* part) { return function.find(part) != std::string::npos; };
    directions.push_back(
        {has("Send") || has("send") || has("Start"), has("ecv") || has("robe") || has("Start")});
  }
  return directions;
}

void find_call_loops(const Timeline& timeline, std::span<const Direction> directions, SiteTable& sites) {
  Loop loop(timeline, directions, sites);
  for (const Thread& thread : timeline.threads) {
    for (CallIndex call = thread.first; call < thread.end; ++call) loop.add(call);
  }
}

}  // namespace mpiwhy
