#include "analyzer/model/rank_state.hpp"

namespace mpiwhy {

StateTimes states_of(const RankFigures& rank, Time run_start) {
  const Transfers& moved = rank.transfers;
  const Time accounted = rank.useful + rank.recorder + rank.scheduling.asleep + rank.waited + moved.local +
                         moved.network + moved.file;
  StateTimes times{};
  time_in(times, Cause::startup) = rank.init_leave - run_start;
  time_in(times, Cause::compute) = rank.useful + rank.recorder;
  time_in(times, Cause::blocked) = rank.scheduling.asleep;
  time_in(times, Cause::untraced) = rank.paused;
  time_in(times, waiting_in_mpi) = rank.waited;
  time_in(times, Cause::local_communication) = moved.local;
  time_in(times, Cause::network) = moved.network;
  time_in(times, Cause::mpi_io) = moved.file;
  if (rank.sampled)
    time_in(times, Cause::cpu_contention) = rank.compute + rank.communication + rank.file_io - accounted;
  // A last wait for a partner is in `waited` already.
  if (rank.stuck != Stuck::awaiting_partner)
    time_in(times, last_state_of(rank)) += rank.end - rank.finalize_enter;
  for (Time& time : times) time = std::max(time, Time());
  return times;
}

}  // namespace mpiwhy
