#pragma once

// The recording of the whole process: its start, its changes of mode and its end.
// No function here throws. Whatever goes wrong ends the recording and leaves the application running.

#include <atomic>
#include <string>

#include "interposer/threads/thread.hpp"

namespace mpiwhy::interposer::process {

// Changes with the process's mode and each heartbeat, so that one comparison tells a thread whether it is up
// to date.
inline std::atomic<std::uint32_t> epoch = 1;
inline void* const* next_definitions = nullptr;

struct World {
  int rank;
  int ranks;
  bool spawned;
  std::string library_version;  // as MPI gives it
};

// False if there is no memory.
bool attach(const Front& given) noexcept;
bool is_recording() noexcept;

// The calling thread's recording, with its mode current and room in its ring; null if the call is not to be
// recorded. A call that begins or ends the run ends a pause.
Thread* updated_thread(bool at_boundary) noexcept;

// Before and after the real MPI_Init or first MPI_Session_init.
void prepare() noexcept;
void start(const World& world) noexcept;

// Ends the thread's open call, which will never return. If it is not known to have lasted until now, it takes
// no time.
void abandon_call(bool lasted_until_now) noexcept;

// For a thread whose ring the writer thread has not given back.
void give_up_thread() noexcept;

void pause(bool paused) noexcept;
void stop_timeline(journal::Stop reason) noexcept;
// Of the thread's ring.
void stop_after_failure(Thread& thread) noexcept;
void note_ending(journal::Ending ending) noexcept;

// Before and after the real MPI_Finalize.
void prepare_to_finish() noexcept;
void finish() noexcept;
// Sessions can be opened again and again, so a program without MPI_Init finishes when it exits.
void finish_at_exit(bool wanted) noexcept;

// See BackEnd.
void before_unloading() noexcept;
void after_unloading() noexcept;
void before_filter(Abilities lost) noexcept;
void before_signal_stack(Address setter) noexcept;

}  // namespace mpiwhy::interposer::process
