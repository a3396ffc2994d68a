#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "analyzer/model/run.hpp"
#include "analyzer/report/report.hpp"
#include "analyzer/rules/losses.hpp"
#include "analyzer/study/study.hpp"
#include "tests/synthetic/trace.hpp"

namespace mpiwhy::test {

using namespace std::chrono_literals;
using synthetic::Collective;
using synthetic::Receive;
using synthetic::ReceivePosted;
using synthetic::Send;
using synthetic::SendDone;
using synthetic::Trace;
using testing::HasSubstr;
namespace property = formats::archive::property;

// A scheduler sample, from times since the thread's start.
inline synthetic::Sample sample_of(Time running, Time queued = {}, std::uint64_t sleeps = 0,
                                   std::uint64_t io_bytes = 0, Time other_threads = {}) {
  const auto count = [](Time time) { return static_cast<std::uint64_t>(time.count()); };
  return {{count(running), count(queued), count(queued) / 1'000'000, sleeps, count(running + other_threads),
           io_bytes, 0}};
}

class TraceTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  std::string new_folder() { return last_ = root_ / std::to_string(++folders_); }
  Trace new_trace(std::vector<std::uint32_t> hosts, synthetic::Origin origin = synthetic::Origin::mpiwhy) {
    return {new_folder(), std::move(hosts), origin};
  }
  const std::string& last_folder() const { return last_; }

  // Of the trace made last.
  mpiwhy::Run run_of(Trace& trace) const {
    trace.finish();
    return measure_trace(last_);
  }
  Report report_of(Trace& trace) const { return make_report(run_of(trace)); }

  // Each rank computes for its time, off the CPU as `sample` says, and meets the others in an instant
  // barrier.
  static void write_one_step(Trace& trace, const std::vector<Time>& lengths,
                             const std::function<synthetic::Sample(Rank, Time)>& sample = {}) {
    const Time last = std::ranges::max(lengths);
    for (Rank rank = 0; rank < lengths.size(); ++rank) {
      trace.thread(rank)
          .sample_at_next_leave(sample_of(0s))
          .init(0s, 0s)
          .sample(lengths[rank], sample ? sample(rank, lengths[rank]) : sample_of(lengths[rank]))
          .call("MPI_Barrier", lengths[rank], last, {Collective{}})
          .finalize(last, last);
    }
  }

 private:
  std::filesystem::path root_ =
      std::filesystem::temp_directory_path() / ("mpiwhy-test-" + std::to_string(getpid()));
  std::string last_;
  int folders_ = 0;
};

inline double cause_of(const Run& run, Cause cause) { return run.causes[cause].value_or(-1); }

inline std::string name_of(std::optional<Reason> reason) {
  return std::string(reason ? row_of(*reason).name : "null");
}
using mpiwhy::name_of;

// The first reason of the largest loss, and its figures.
inline Explanation explanation_of(const Run& run) { return losses_of(run).at(0).explanations.at(0); }
template <typename Evidence>
Evidence evidence_of(const Run& run) {
  return std::get<Evidence>(explanation_of(run).evidence);
}

// "cause/reason" of the first finding.
inline std::string first_of(const std::vector<Finding>& findings) {
  if (findings.empty()) return "none";
  return std::string(name_of(findings[0].cause)) + "/" + name_of(findings[0].reason());
}

}  // namespace mpiwhy::test
