// A round goes from one of the run's main pieces of work to the next, so a quick inner loop makes none.
// A step is the fewest rounds after which their calls repeat. Counted queries are a part of the work, since
// their regions do not follow the program's loops.

#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "analyzer/phases/passes.hpp"
#include "formats/archive/queries.hpp"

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

// By function.
std::vector<bool> counted_queries(const Job& job, const Timeline& timeline) {
  std::vector<bool> counted(job.functions.size());
  for (const Stall& stall : timeline.stalls) {
    if (stall.further_weight > 0) counted[timeline.calls[stall.call].function] = true;
  }
  for (std::size_t i = 0; i < counted.size(); ++i)
    counted[i] = counted[i] && formats::archive::is_local_query(job.functions[i]);
  return counted;
}

class Rounds {
 public:
  Rounds(const Job& job, const Timeline& timeline, const Thread& thread)
      : timeline_(timeline), thread_(thread), is_query_(counted_queries(job, timeline)) {
    choose_calls();
    std::map<Site, std::vector<Time>> pieces;
    for (const CallIndex i : compared_) pieces[timeline.calls[i].site()].push_back(work_to(i));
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
    if (most > Time{} &&
        most < least_work * (timeline.calls[compared_.back()].enter - timeline.calls[compared_[0]].enter))
      main_.least = {};
  }

  Site site() const { return main_.site; }
  // Main pieces in a row are an inner loop, unless the job has nothing else.
  bool begins_at(CallIndex call) const {
    if (!follows_main_work(call)) return false;
    const CallIndex first = first_query_before(call);
    return has_one_site_ || first == thread_.first || !follows_main_work(first - 1);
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
  bool is_query(CallIndex call) const { return is_query_[timeline_.calls[call].function]; }
  // Or the call itself.
  CallIndex first_query_before(CallIndex call) const {
    while (call > thread_.first && is_query(call - 1)) --call;
    return call;
  }

  // From the middle, away from the set-up.
  void choose_calls() {
    CallIndex count = 0;
    for (CallIndex i = thread_.first; i + 1 < thread_.end; ++i) count += is_query(i) ? 0 : 1;
    const CallIndex skipped = count > 2 * most_calls_compared ? count / 2 : count / 8;
    for (CallIndex i = thread_.first, seen = 0; i + 1 < thread_.end && compared_.size() < most_calls_compared;
         ++i) {
      if (!is_query(i) && ++seen > skipped) compared_.push_back(i);
    }
  }

  bool follows_main_work(CallIndex call) const {
    return timeline_.calls[call].site() == main_.site && work_to(call) >= main_.least;
  }
  Time work_to(CallIndex call) const {
    const CallIndex first = first_query_before(call);
    Time work = timeline_.calls[call].enter - timeline_.gap_start(thread_, first);
    for (CallIndex i = first; i <= call && !timeline_.pauses.empty(); ++i)
      work -= timeline_.stall_of(i).gap_paused;
    return work;
  }

  // Rounds are of one kind if they visit the same sites. How often may vary, as a solver's iterations do.
  std::vector<std::size_t> kinds_in_order() const {
    std::map<std::set<Site>, std::size_t> known;
    std::vector<std::size_t> kinds;
    std::set<Site> round;
    for (const CallIndex i : compared_) {
      if (!begins_at(i) && round.empty()) continue;
      if (begins_at(i) && !round.empty())
        kinds.push_back(known.try_emplace(std::exchange(round, {}), known.size()).first->second);
      round.insert(timeline_.calls[i].site());
    }
    return kinds;
  }

  const Timeline& timeline_;
  const Thread& thread_;
  std::vector<bool> is_query_;
  std::vector<CallIndex> compared_;
  bool has_one_site_;
  MainWork main_{.least = Time::max()};
};

}  // namespace

std::optional<Step> find_step(const Block& block) {
  const auto timeline =
      std::ranges::find_if(block.timelines, [](const Timeline& one) { return one.figures.present; });
  if (block.exchange.self() != 0 || timeline == block.timelines.end()) return std::nullopt;
  Thread thread =
      std::ranges::max(timeline->threads, {}, [](const Thread& one) { return one.end - one.first; });
  // The calls in which it got stuck belong to no step.
  while (timeline->figures.stuck != Stuck::no && thread.end > thread.first + 1 &&
         timeline->calls[thread.end - 2].enter >= timeline->figures.finalize_enter)
    --thread.end;
  const Rounds rounds(block.job, *timeline, thread);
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
