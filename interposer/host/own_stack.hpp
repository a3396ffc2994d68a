#pragma once

// The application's stack may be a fiber's or a signal handler's, with little to spare. So all but the usual
// path of a call, a flush and a scheduler sample runs on a stack of ours.

#include <cstdint>

namespace mpiwhy::interposer {

// While it lives, no signal handler runs on this thread and the thread is not cancelled. So neither can leave
// our locks held, or come back into the recorder halfway through a step.
class Undisturbed {
 public:
  Undisturbed();
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;
  ~Undisturbed();

 private:
  std::uint64_t signals_before_ = 0;
  int cancelling_before_ = 0;
  bool is_nested_;
};

bool run_on_own_stack(void (*run)(void*), void* data) noexcept;

// Runs a step undisturbed, and keeps errno and the floating-point flags. False if memory ran out.
template <class Step>
bool on_own_stack(Step step) noexcept {
  return run_on_own_stack([](void* data) { (*static_cast<Step*>(data))(); }, &step);
}

}  // namespace mpiwhy::interposer
