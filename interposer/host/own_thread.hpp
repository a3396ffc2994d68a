#pragma once

#include <pthread.h>

#include <functional>
#include <string>

#include "interposer/host/own_stack.hpp"

namespace mpiwhy::interposer {

// A thread of the recorder's. It takes no signal, and has a small stack.
class OwnThread {
 public:
  // Once, before any is started. It takes the loader's lock.
  static void size_stacks();
  // Of a thread, by its folder in /proc.
  static bool is_ours(const std::string& task);

  // False, with errno set, if there is no thread to be had. If `body` runs out of memory, the thread ends.
  bool start(std::function<void()> body);
  void join() const { pthread_join(thread_, nullptr); }
  void join_within(int seconds) const;

 private:
  std::function<void()> body_;
  pthread_t thread_{};
};

// Gives the calling thread an empty table of descriptors. Then its files take no number from the application,
// which can neither close them nor put its own in their place. False, with errno set, where that is
// forbidden.
bool leave_the_applications_descriptors();

}  // namespace mpiwhy::interposer
