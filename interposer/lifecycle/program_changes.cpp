// How the recording gets out of the way when the program unloads code, or sets a filter or a stack for
// signals.

#include <unistd.h>

#include "interposer/lifecycle/recording.hpp"

namespace mpiwhy::interposer::process {
namespace {

// Null in a forked child, which has none of our threads.
Profiler* running_profiler() {
  return current->mode == Mode::off || getpid() != current->owner ? nullptr : current->profiler.get();
}

}  // namespace

// What MPI itself unloads has no samples to speak of.
void before_unloading() noexcept {
  Profiler* profiler = mpiwhy_thread.stack == 0 ? running_profiler() : nullptr;
  if (profiler) on_own_stack([&] { profiler->catch_up(); });
}

void after_unloading() noexcept {
  LoadedCode::forget();
  ++epoch;
}

void before_filter(Abilities lost) noexcept {
  if (Profiler* profiler = running_profiler()) on_own_stack([&] { profiler->give_up(lost); });
  if ((lost & ability::journals) == 0) return;
  if (is_recording()) {
    if (mpiwhy_thread.stack != 0) abandon_call(true);
    stop_timeline(journal::Stop::sandbox);
    shared_header().stop = journal::Stop::sandbox;
    // Nobody waits for the converter: now the other ranks might be waiting for this one, and later it may
    // not.
    on_own_stack([] {
      if (current->rank != 0) return;
      current->told_user = true;
      tell_user(
          "the program sets a seccomp filter that forbids recording, so nothing is known of the rest. For "
          "the part up to here: mpiwhy report " +
          current->trace);
    });
    prepare_to_finish();
    finish();
  }
  set_mode(Mode::off);
}

void before_signal_stack(Address setter) noexcept {
  Profiler* profiler = mpiwhy_thread.is_on_own_stack ? nullptr : running_profiler();
  if (profiler) on_own_stack([&] { profiler->before_signal_stack(setter); });
}

}  // namespace mpiwhy::interposer::process
