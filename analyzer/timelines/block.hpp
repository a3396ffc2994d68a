#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "analyzer/model/job.hpp"
#include "analyzer/timelines/exchange.hpp"
#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

using ProgressReport = std::function<void(std::string_view stage, double fraction)>;

struct Selection {
  std::optional<Interval> part;  // since the trace's start
  bool running = false;          // the ranks' traces then end at different moments
};

// The ranks that one worker analyzes.
class Block {
 public:
  // Reads this worker's ranks. Throws InputError, also if they cannot fit in memory.
  Block(const Definitions& trace, const Job& of_job, Exchange& workers, const ProgressReport& progress,
        const Selection& selection = {});
  ~Block();

  const Definitions& definitions;
  const Job& job;
  Exchange& exchange;
  const Blocks blocks;
  const Rank first_rank;
  const std::optional<Interval> asked;
  std::vector<Timeline> timelines;
  std::optional<Time> clipped_at;  // where the first rank stopped recording early

  Time end_before_clipping{};  // of the last rank, with what it did after it had stopped recording

  std::optional<Windows> windows;  // if the timelines are cut down to them

  bool holds(Rank rank) const { return rank >= first_rank && rank - first_rank < timelines.size(); }
  bool is_remote(Rank rank) const { return rank != no_rank && !holds(rank); }
  // As far as the trace shows.
  bool crosses_hosts(Rank rank, Rank peer) const {
    return definitions.crosses_hosts(rank, peer) && !job.ranks[peer].is_missing;
  }
  bool has_gaps() const { return windows && windows->has_gaps(); }
  // How many of the whole run's messages or collectives one stands for, until the windows are stretched.
  std::uint64_t count_at(Time time) const { return has_gaps() ? windows->count_at(time) : 1; }
  Timeline& timeline_of(Rank rank) { return timelines[rank - first_rank]; }

  // Runs `work` on every rank, in parallel, each with a site table that no other thread is using.
  void for_each_rank(const std::function<void(Timeline&, SiteTable&)>& work);
  SiteTable& own_sites();
  // A site may come more than once.
  std::vector<SiteFigures> sites() const;

 private:
  struct SiteTables;
  void read(const ProgressReport& progress);
  void clip_at_first_stop();
  void keep_windows(bool running);
  std::unique_ptr<SiteTables> site_tables_;
};

// The only place in the analyzer that knows the archive's properties.
Job job_in(const formats::otf2::Definitions& definitions);

}  // namespace mpiwhy
