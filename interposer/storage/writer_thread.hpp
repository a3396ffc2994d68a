#pragma once

#include <atomic>
#include <vector>

#include "interposer/host/own_thread.hpp"

namespace mpiwhy::interposer {

class JournalFile;

// What a thread of the application has lost while the writer thread worked for it.
struct Delay {
  std::int64_t working_ns = 0;
  std::int64_t queued_ns = 0;   // the writer thread had no CPU
  std::int64_t storage_ns = 0;  // the writer thread slept in the file system
  std::int64_t sleeps = 0;
};

// One task at a time for the writer thread. Once used, it must live on until a task has withdrawn it. If the
// storage does not answer, the task may still run at any later time; so all that it uses must then live on
// too.
class Request {
 public:
  // For a thread of our own, which holds nobody up: it waits until one of the application's gives up.
  bool is_patient = false;

 private:
  friend class WriterThread;

  enum State : std::uint32_t { answered, prepared, open };

  std::function<bool()> task_;
  std::atomic<State> state_ = answered;
  bool is_enrolled_ = false;
  Request* next_ = nullptr;
  int error_ = 0;
  std::int64_t posted_ns_ = 0, finished_ns_ = 0, cpu_ns_ = 0;
  std::int64_t slept_before_ns_ = 0, sleeps_before_ = 0;
};

// The one thread that touches the trace folder. Its descriptors are out of the application's reach, and if it
// hangs in a file system, the application can go on without it. A task that fails gives false, with errno
// set; so do the functions here, with ETIMEDOUT if there is no answer.
class WriterThread {
 public:
  // Fails if this process may not have such a thread.
  bool start();
  // The task does not run before `await`.
  bool prepare(Request& request, std::function<bool()> task);
  // A signal handler may leave it for good at any point, and call it again: the task still runs just once.
  bool await(Request& request, Delay& delay);
  // For the process as a whole; one caller at a time.
  bool run(std::function<bool()> task);
  // Closes every journal, and ends the thread.
  bool stop();

  // For tasks only. The writer thread keeps the files of these journals current until they are closed.
  void keep(JournalFile& journal) { journals_.push_back(&journal); }
  void close(JournalFile& journal);
  void save_all(bool even_if_idle);
  // For the request's own task only.
  void withdraw(Request& request);

 private:
  void enrol(Request& request);
  void serve();
  void answer_requests();
  template <class Step>
  void timing_sleep(Step step);

  OwnThread thread_;
  std::atomic<Request*> requests_ =
      nullptr;  // open or not; others add at the head, and the writer thread removes
  std::atomic<std::uint32_t> posts_ = 0;
  std::atomic<bool> stopped_ = true;
  std::atomic<bool> stalled_ = false;
  std::atomic<std::int64_t> slept_ns_ = 0;
  Request own_request_;
  bool stopping_ = false;
  std::vector<JournalFile*> journals_;
};

}  // namespace mpiwhy::interposer
