#include "analyzer/replay/passes.hpp"

namespace mpiwhy {
namespace {

struct ThreadTally {
  Time in_mpi{}, in_files{}, useful{}, paused{};
  Time recorder_outside{}, recorder_in_mpi{}, recorder_in_files{};
  Time handed_over{};  // waiting for the rank's other threads
};

ThreadTally tally_thread(Timeline& timeline, const Thread& thread, SiteTable& sites) {
  RankFigures& figures = timeline.figures;
  ThreadTally sum;
  auto next_stall = std::ranges::lower_bound(timeline.stalls, thread.first, {}, &Stall::call);
  const double per_slice = site_slices * part_of(Time(1), figures.finalize_enter - figures.init_leave);
  const auto slice_at = [&](Time time) {
    const double slice = static_cast<double>((time - figures.init_leave).count()) * per_slice;
    return static_cast<int>(std::clamp(slice, 0.0, site_slices - 1.0));
  };
  for (CallIndex i = thread.first; i < thread.end; ++i) {
    const Call& call = timeline.calls[i];
    const Stall& stall = call.stalled ? *next_stall++ : no_stall;
    const Time work_start = timeline.work_start(thread, i);
    sum.handed_over += work_start - timeline.gap_start(thread, i);
    const Time recorder_before = timeline.recorder_before(call, stall, call.enter - work_start);
    const Time work = stall.work_in(call.enter - work_start) - recorder_before;
    const Time recorder_in = timeline.recorder_in(call, stall);
    sum.recorder_outside += stall.gap_recorder + recorder_before;
    (call.file ? sum.recorder_in_files : sum.recorder_in_mpi) += recorder_in;
    sum.useful += work;
    sum.paused += stall.gap_paused;
    figures.scheduling.asleep += stall.gap_asleep;
    if (call.end_mark) break;

    (call.file ? sum.in_files : sum.in_mpi) += call.leave - call.enter;
    const Time transfer = call.transfer() - stall.contention - recorder_in;
    Time Transfers::*const kind = call.file      ? &Transfers::file
                                  : call.network ? &Transfers::network
                                                 : &Transfers::local;
    figures.waited += call.ready - call.enter;
    figures.transfers.*kind += transfer;
    if (stall.further_weight > 0) figures.counted += transfer;
    if (call.bulk) figures.bulk.*kind += transfer;
    if (call.unexplained) figures.unexplained.*kind += transfer;
    SiteFigures& site = sites[call.site()];
    site.waited += call.ready - call.enter;
    site.transfers.*kind += transfer;
    if (call.bulk && kind == &Transfers::local) site.local_bulk += transfer;
    if (call.unprogressed) site.unprogressed += transfer;
    site.work_before += work;
    site.asleep_before += stall.gap_asleep;
    site.slices |= slices_from(slice_at(work_start), slice_at(call.leave));
  }
  return sum;
}

}  // namespace

void tally(Timeline& timeline, SiteTable& sites) {
  std::vector<ThreadTally> threads;
  for (const Thread& thread : timeline.threads) threads.push_back(tally_thread(timeline, thread, sites));
  if (threads.empty()) return;
  const ThreadTally& busiest = *std::ranges::max_element(threads, {}, &ThreadTally::useful);
  const Time most_in_mpi = std::ranges::max(threads, {}, &ThreadTally::in_mpi).in_mpi;
  RankFigures& figures = timeline.figures;
  figures.useful = busiest.useful;
  figures.recorder = busiest.recorder_outside + busiest.recorder_in_mpi + busiest.recorder_in_files;
  figures.recorder_in_compute = busiest.recorder_outside;
  figures.recorder_in_communication = busiest.recorder_in_mpi;
  figures.file_io = busiest.in_files;
  // Waiting for a thread that is inside MPI is communication too.
  figures.communication = std::min(busiest.in_mpi + busiest.handed_over, most_in_mpi);
  const Time outside = figures.finalize_enter - figures.init_leave - figures.communication - figures.file_io;
  // The busiest thread may have spent a pause in a call that was recorded.
  figures.paused = std::clamp(outside - busiest.useful, Time{},
                              std::ranges::max(threads, {}, &ThreadTally::paused).paused);
  figures.compute = outside - figures.paused;
  const Time last_wait = figures.time_stuck(Stuck::awaiting_partner);
  figures.communication += last_wait;
  figures.waited += last_wait;
  if (last_wait > Time{} && !timeline.unfinished.empty())
    sites[timeline.unfinished[0].site].waited += last_wait;
}

}  // namespace mpiwhy
