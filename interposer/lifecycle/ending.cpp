// The end of a recording, and the wait for its archive when the program exits.

#include <unistd.h>

#include <cstdlib>

#include "formats/folder/ownership.hpp"
#include "interposer/lifecycle/recording.hpp"

namespace mpiwhy::interposer::process {
namespace {

// On a thread that can be left behind in stalled storage.
void await_outcome() {
  const KeepErrno keep;
  bool has_started = false;
  on_own_stack([&] {
    has_started = current->outcome_watcher.start([] { formats::folder::await_outcome(current->trace); });
  });
  if (has_started)
    current->outcome_watcher.join_within(formats::folder::longest_merge_s + formats::folder::patience_s);
}

void say_no_archive(const std::string& cause) {
  if (current->rank == 0) tell_user("no archive yet (" + cause + "); run: mpiwhy recover " + current->trace);
}

// False if there is no point in waiting for the archive.
bool wait_for_own_part() {
  const Conversion::End end = current->conversion.wait_for_own_part();
  if (end == Conversion::End::died) on_own_stack([] { say_no_archive("the converter could not run here"); });
  return end == Conversion::End::done;
}

bool is_ours_to_wait_for() {
  return (front->sandbox->forbidden & ability::journals) == 0 && getpid() == current->owner;
}

// Waits before the application's destructors run, because its other threads may still use what they destroy.
void at_exit(int status, void*) {
  if (!is_ours_to_wait_for() || current->exits_unfinalized) return;
  if (current->finishes_at_exit) {
    prepare_to_finish();
    finish();
  } else if (current->mode != Mode::off) {
    current->exits_unfinalized = true;  // a later exit handler may still call MPI_Finalize
    return note_ending(journal::Ending::unfinalized);
  }
  // Launchers kill the rest of a job when one rank exits with an error, so such a rank waits for the others.
  if (wait_for_own_part() && status != 0) await_outcome();
}

// Newer MPICH misses an MPI_Finalize from such a late handler, and its launcher kills all ranks once one is
// gone. So each waits for the whole archive, and only when it has nothing left to write.
void after_late_finalize(int, void*) {
  if (!is_ours_to_wait_for() || !current->conversion.has_started()) return;
  fcloseall();  // the one step that exit() has left
  if (wait_for_own_part()) await_outcome();
}

// A handler that is registered from here runs after all other handlers and destructors.
[[gnu::destructor]] void prepare_for_late_finalize() {
  if (current && current->exits_unfinalized) on_exit(after_late_finalize, nullptr);
}

void convert() {
  const std::string converter = std::string(front->own_folder) + "/mpiwhy/mpiwhy-convert";
  const Budget& budget = current->budget;
  const Permit allowed = permit(ability::processes);
  if (!allowed) return say_no_archive("a seccomp filter may forbid starting the converter");
  if (!current->conversion.start({converter, current->trace, std::to_string(current->job),
                                  std::to_string(current->rank),
                                  current->options.quiet || current->told_user ? "quiet" : "tell",
                                  current->launch.speaks_for_host ? "host" : "rank",
                                  std::to_string((budget.used() + current->long_bytes) * budget.ranks())}))
    say_no_archive("cannot run " + converter + ": " + std::strerror(errno));
}

}  // namespace

void watch_the_exit() { on_exit(at_exit, nullptr); }

void note_ending(journal::Ending ending) noexcept {
  if (!is_recording()) return;
  current->heartbeat->beat();
  if (shared_header().ending != journal::Ending::aborted) shared_header().ending = ending;
  if (ending == journal::Ending::finalized) return;
  safely([] {
    const std::scoped_lock lock(current->threads_mutex);
    current->writer.run([] {
      current->writer.save_all(true);
      return true;
    });
  });
}

void prepare_to_finish() noexcept {
  if (!is_recording()) return;
  safely([] {
    front->beware_of_unseen_filters();
    current->heartbeat->finish();
  });
  if (auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder)) thread->counters.disown_io();
}

void finish() noexcept {
  if (!is_recording()) return;
  note_ending(journal::Ending::finalized);
  set_mode(Mode::off);
  safely([] {
    const std::scoped_lock lock(current->threads_mutex);
    if (current->stack_sampler) current->stack_sampler->finish();
    if (!current->writer.stop()) return say_no_archive(formats::folder::no_answer);
    for (Thread* thread : current->threads) thread->ring.detach();
    convert();
    watch_the_exit();  // before the handlers and destructors that the application has added since
  });
}

void finish_at_exit(bool wanted) noexcept { current->finishes_at_exit = wanted; }

}  // namespace mpiwhy::interposer::process
