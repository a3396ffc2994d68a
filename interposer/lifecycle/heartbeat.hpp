#pragma once

#include <condition_variable>
#include <mutex>

#include "interposer/host/own_thread.hpp"
#include "interposer/host/survey.hpp"

namespace mpiwhy::interposer {

// A thread that sleeps nearly always. It keeps the time and the survey in the journal's header current, so
// that a job killed while hung still tells how long it hung, and where it ran.
class Heartbeat {
 public:
  Heartbeat(formats::journal::Process& process, bool speaks_for_host);

  // Ends the thread, and takes the last survey while MPI's connections are still open.
  void finish();
  // Notes that the process is alive now.
  void beat();

 private:
  void run();

  formats::journal::Process& process_;
  FactMonitor monitor_;
  OwnThread thread_;
  bool running_ = false;
  std::mutex mutex_;
  std::condition_variable finishing_;
};

}  // namespace mpiwhy::interposer
