// A round goes from one of the run's main pieces of work to the next, so a quick inner loop makes none.
// A step is the fewest rounds after which their calls repeat.

#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "analyzer/phases/passes.hpp"

namespace mpiwhy {
namespace {

constexpr CallIndex most_calls_compared = 1 << 16;
constexpr std::size_t fewest_repeats = 4, most_rounds_in_a_step = 256;
// Most programs do something else now and then, such as output.
constexpr double least_alike = 0.75;
constexpr double least_work = 0.1;  // of the time
constexpr int far_shorter = 16;

// The site with the most work before it, where that is not far shorter than usual.
struct MainWork {
  Site site;
  Time least{};
};

class Rounds {
 public:
  Rounds(const Timeline& timeline, const Thread& thread) : timeline_(timeline), thread_(thread) {
    // From the middle, away from the set-up.
    const CallIndex count = thread.end - thread.first;
    first_ = thread.first + (count > 2 * most_calls_compared ? count / 2 : count / 8);
    end_ = std::min(first_ + most_calls_compared, thread.end - 1);
    std::map<Site, std::vector<Time>> pieces;
    for (CallIndex i = first_; i < end_; ++i) pieces[timeline.calls[i].site()].push_back(work_to(i));
    has_one_site_ = std::ranges::count_if(
                        pieces, [](const auto& entry) { return entry.second.size() >= fewest_repeats; }) == 1;
    Time most{};
    for (auto& [site, times] : pieces) {
      if (times.size() < fewest_repeats) continue;
      // The very longest may have been disturbed, and are too few to be a step.
      std::ranges::sort(times);
      times.resize(times.size() + 1 - fewest_repeats);
      std::vector<Time> sums(times.size());
      std::partial_sum(times.begin(), times.end(), sums.begin());
      if (sums.back() <= most) continue;
      most = sums.back();
      main_ = {site, times[std::ranges::lower_bound(sums, most / 2) - sums.begin()] / far_shorter};
    }
    // In a job that hardly computes, the long pieces are interruptions.
    if (most > Time{} && most < least_work * (timeline.calls[end_].enter - timeline.calls[first_].enter))
      main_.least = {};
  }

  Site site() const { return main_.site; }
  // Main pieces in a row are an inner loop, unless the job has nothing else.
  bool begins_at(CallIndex call) const {
    return follows_main_work(call) &&
           (has_one_site_ || call == thread_.first || !follows_main_work(call - 1));
  }

  std::optional<std::size_t> in_a_step() const {
    const std::vector<std::size_t> kinds = kinds_in_order();
    for (std::size_t lag = 1; lag <= std::min(kinds.size() / fewest_repeats, most_rounds_in_a_step); ++lag) {
      double alike = 0;
      for (std::size_t i = lag; i < kinds.size(); ++i) alike += kinds[i] == kinds[i - lag] ? 1 : 0;
      if (alike >= least_alike * static_cast<double>(kinds.size() - lag)) return lag;
    }
    return std::nullopt;
  }

 private:
  bool follows_main_work(CallIndex call) const {
    return timeline_.calls[call].site() == main_.site && work_to(call) >= main_.least;
  }
  Time work_to(CallIndex call) const {
    return timeline_.calls[call].enter - timeline_.gap_start(thread_, call) -
           (timeline_.pauses.empty() ? Time{} : timeline_.stall_of(call).gap_paused);
  }

  // Rounds are of one kind if they visit the same sites. How often may vary, as a solver's iterations do.
  std::vector<std::size_t> kinds_in_order() const {
    std::map<std::set<Site>, std::size_t> known;
    std::vector<std::size_t> kinds;
    std::set<Site> round;
    for (CallIndex i = first_; i < end_; ++i) {
      if (!begins_at(i) && round.empty()) continue;
      if (begins_at(i) && !round.empty())
        kinds.push_back(known.try_emplace(std::exchange(round, {}), known.size()).first->second);
      round.insert(timeline_.calls[i].site());
    }
    return kinds;
  }

  const Timeline& timeline_;
  const Thread& thread_;
  CallIndex first_, end_;
  bool has_one_site_;
  MainWork main_{.least = Time::max()};
};

}  // namespace

std::optional<Step> find_step(const Block& block) {
  const auto timeline =
      std::ranges::find_if(block.timelines, [](const Timeline& one) { return one.figures.present; });
  if (block.exchange.self() != 0 || timeline == block.timelines.end()) return std::nullopt;
  const Thread& thread =
      *std::ranges::max_element(timeline->threads, {}, [](const Thread& one) { return one.end - one.first; });
  const Rounds rounds(*timeline, thread);
  const auto in_a_step = rounds.in_a_step();
  if (!in_a_step) return std::nullopt;

  double count = 0;
  for (CallIndex i = thread.first; i + 1 < thread.end; ++i) {
    if (rounds.begins_at(i)) count += block.windows ? block.windows->weight_at(timeline->calls[i].enter) : 1;
  }
  const auto steps =
      static_cast<std::uint64_t>(std::max(std::round(count / static_cast<double>(*in_a_step)), 1.0));
  const auto real = [&](Time time) { return block.windows ? block.windows->spread(time) : time; };
  Time length = real(timeline->calls[thread.end - 1].enter) - real(thread.start);
  for (const Interval& pause : timeline->pauses) {
    const Interval part = pause.within({thread.start, timeline->calls[thread.end - 1].enter});
    length -= std::max(real(part.end) - real(part.begin), Time{});
  }
  return Step{length / steps, steps, rounds.site()};
}

}  // namespace mpiwhy
