// How the recording gets out of the way when the program unloads code, or sets a filter or a stack for
// signals.

#include <unistd.h>

#include "interposer/lifecycle/recording.hpp"

namespace mpiwhy::interposer::process {
namespace {

// Null in a forked child, which has none of our threads.
StackSampler* running_stack_sampler() {
  return current->mode == Mode::off || getpid() != current->owner ? nullptr : current->stack_sampler.get();
}

}  // namespace

// What MPI itself unloads has no samples to speak of.
void before_unloading() noexcept {
  StackSampler* stack_sampler = mpiwhy_thread.stack == 0 ? running_stack_sampler() : nullptr;
  if (stack_sampler) on_own_stack([&] { stack_sampler->catch_up(); });
}

void after_unloading() noexcept {
  LoadedCode::forget();
  ++epoch;
}

void before_filter(Abilities lost) noexcept {
  if (StackSampler* stack_sampler = running_stack_sampler())
    on_own_stack([&] { stack_sampler->give_up(lost); });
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
  StackSampler* stack_sampler = mpiwhy_thread.is_on_own_stack ? nullptr : running_stack_sampler();
  if (stack_sampler) on_own_stack([&] { stack_sampler->before_signal_stack(setter); });
}

}  // namespace mpiwhy::interposer::process
