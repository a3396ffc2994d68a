#pragma once

#include <atomic>
#include <mutex>

#include "interposer/mpi/library.hpp"

namespace mpiwhy::interposer {

inline std::mutex lifetime_mutex;

// On our own stack, where no signal handler can call MPI_Finalize.
template <class Step>
void with_lifetime_locked(Step step) {
  on_own_stack([&] {
    const std::scoped_lock lock(lifetime_mutex);
    step();
  });
}

inline int open_sessions = 0;
inline std::atomic<bool> world_is_open = false;

inline void start_recording(Call& call, MPI_Group world, bool spawned) {
  int rank = 0;
  int ranks = 0;
  int length = 0;
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  mpi.Group_rank(world, &rank);
  mpi.Group_size(world, &ranks);
  mpi.Get_library_version(version, &length);
  mpi.world = world;
  mpi.world_rank = rank;
  mpi.world_size = ranks;
  mpi.running = true;
  process::start({rank, ranks, spawned, version});
  const auto own = static_cast<std::uint32_t>(rank);
  call.add(Kind::communicator, journal::Origin::world,
           journal::Communicator{
               .handle = bits(MPI_COMM_WORLD), .rank = own, .size = static_cast<std::uint32_t>(ranks)});
  call.add(Kind::communicator, journal::Origin::self,
           journal::Communicator{.handle = bits(MPI_COMM_SELF), .size = 1, .leader = own});
}

template <class... Arguments>
[[gnu::always_inline]] inline int initialize(Arguments... arguments) {
  if (is_outermost() && !mpi.running) process::prepare();
  Call call(Trait::boundary);
  const int result = call.forward(arguments...);
  if (!call || !call.succeeded(result)) return result;
  with_lifetime_locked([&] {
    world_is_open = true;
    process::finish_at_exit(false);
    if (mpi.running) return;
    MPI_Group world = MPI_GROUP_NULL;
    MPI_Comm parent = MPI_COMM_NULL;
    mpi.Comm_group(MPI_COMM_WORLD, &world);
    mpi.Comm_get_parent(&parent);
    start_recording(call, world, parent != MPI_COMM_NULL);
  });
  return result;
}

// With the lock held, before the library's last MPI_Finalize or MPI_Session_finalize.
inline void stop_asking_questions() {
  if (!mpi.running) return;
  mpi.running = false;
  mpi.Group_free(&mpi.world);
}

inline int init(int* argc, char*** argv) { return initialize(argc, argv); }

inline int init_thread(int* argc, char*** argv, int required, int* provided) {
  return initialize(argc, argv, required, provided);
}

inline int finalize() {
  // From a signal handler or an error handler, and then the call that it interrupted never returns.
  if (world_is_open && !is_outermost()) process::abandon_call(true);
  bool is_the_end = is_outermost();
  int result = MPI_SUCCESS;
  {
    Call call(Trait::boundary);
    if (is_the_end) {
      with_lifetime_locked([&] {
        is_the_end = world_is_open.exchange(false) && open_sessions == 0;
        if (is_the_end) stop_asking_questions();
      });
    }
    if (is_the_end) process::prepare_to_finish();
    result = call.forward();
  }
  if (is_the_end) process::finish();
  return result;
}

inline int abort_job(MPI_Comm communicator, int code) {
  Call call;
  process::note_ending(journal::Ending::aborted);
  return call.forward(communicator, code);
}

// Other tools give meanings to further arguments, so those in registers are passed on.
inline long pcontrol(long level, long a, long b, long c, long d, long e) {
  const bool steers = is_outermost() && mpi.running;
  if (steers && static_cast<int>(level) > 0) process::pause(false);
  const long result = Call().forward<long>(level, a, b, c, d, e);
  if (steers && static_cast<int>(level) == 0) process::pause(true);
  return result;
}

inline int session_init(MPI_Info info, MPI_Errhandler handler, Session* session) {
  const bool is_the_start = is_outermost() && !mpi.running;
  if (is_the_start) process::prepare();
  Call call(is_the_start ? Trait::boundary : Trait::defining);
  const int result = call.forward(info, handler, session);
  if (!call || !call.succeeded(result)) return result;
  with_lifetime_locked([&] {
    ++open_sessions;
    process::finish_at_exit(false);
    MPI_Group world = MPI_GROUP_NULL;
    if (!mpi.running && mpi.Group_from_session_pset &&
        mpi.Group_from_session_pset(*session, "mpi://WORLD", &world) == MPI_SUCCESS)
      start_recording(call, world, false);
  });
  return result;
}

inline int session_finalize(Session* session) {
  Call call(Trait::boundary);
  if (call) {
    with_lifetime_locked([] {
      if (--open_sessions != 0 || world_is_open) return;
      stop_asking_questions();
      process::finish_at_exit(true);
    });
  }
  return call.forward(session);
}

}  // namespace mpiwhy::interposer
