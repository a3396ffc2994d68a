#include <rapidcheck.h>

#include <barrier>
#include <thread>

#include "analyzer/predict/prediction.hpp"
#include "analyzer/replay/replay.hpp"
#include "analyzer/report/foci.hpp"
#include "analyzer/views/render.hpp"
#include "tests/analyzer/fixture/fixture.hpp"
#include "tests/analyzer/replay/random_run.hpp"

namespace mpiwhy::test {
namespace {

// Workers as threads, so that the cluster's passes are tested without MPI.
struct PostOffice {
  explicit PostOffice(Worker workers) : meeting(workers), posted(workers) {}
  std::barrier<> meeting;
  std::vector<std::span<const Exchange::Bytes>> posted;
  std::size_t rounds = 0;
};

class ThreadExchange final : public Exchange {
 public:
  ThreadExchange(PostOffice& office, Worker self) : office_(office), self_(self) {}
  Worker self() const override { return self_; }
  Worker workers() const override { return office_.posted.size(); }
  void all_to_all(std::span<const Bytes> outgoing, const Allocate& allocate) override {
    office_.posted[self_] = outgoing;
    if (self_ == 0) ++office_.rounds;
    office_.meeting.arrive_and_wait();
    std::size_t bytes = 0;
    for (const auto& from : office_.posted) bytes += from[self_].size();
    std::byte* next = allocate(bytes);
    for (const auto& from : office_.posted) next = std::ranges::copy(from[self_], next).out;
    office_.meeting.arrive_and_wait();
  }

 private:
  PostOffice& office_;
  Worker self_;
};

struct Analysis {
  bool in_batches = false;  // even if the trace does not need them
  Selection selection;
  std::size_t* rounds = nullptr;
};

std::string json_from_workers(const std::string& folder, Worker workers, const Analysis& how = {}) {
  PostOffice office(workers);
  std::vector<Run> runs(workers);
  std::vector<std::jthread> threads;
  threads.reserve(workers);
  for (Worker worker = 0; worker < workers; ++worker) {
    threads.emplace_back([&, worker] {
      ThreadExchange exchange(office, worker);
      Study study(folder, exchange, {.foci_of = &foci_of, .selection = how.selection});
      study.graph().needs_batches = how.in_batches;
      runs[worker] = study.measure();
    });
  }
  threads.clear();
  if (how.rounds != nullptr) *how.rounds = office.rounds;
  const Report report = make_report(runs[0]);
  return views::to_json_text(answer_of(report)) + views::to_html(answer_of(report));
}

class AnyRun : public TraceTest {
 protected:
  void check(const std::function<void(const std::string& folder)>& holds) {
    EXPECT_TRUE(rc::check([&] {
      const std::string folder = new_folder();
      write_random_run(folder, *rc::gen::inRange(1U, 7U), *rc::gen::inRange(0U, 60U),
                       *rc::gen::arbitrary<std::uint32_t>());
      holds(folder);
    }));
  }
};

TEST_F(AnyRun, ComesBackFromAReplayWithNothingRemoved) {
  check([](const std::string& folder) {
    SoleWorker worker;
    const Study study(folder, worker, {});
    const Replayed replayed = replay(study.graph(), Time{}, {});
    for (const Timeline& timeline : study.graph().block.timelines) {
      for (CallIndex i = timeline.threads[0].first; i < timeline.threads[0].end; ++i) {
        RC_ASSERT(replayed.nodes[study.graph().enter_node(timeline, i)] == timeline.calls[i].enter.count());
      }
    }
  });
}

TEST_F(AnyRun, HasCausesThatSumToItsWallTime) {
  check([](const std::string& folder) {
    const mpiwhy::Run run = measure_trace(folder);
    double sum = 0;
    for (const Cause cause : all_causes) {
      RC_ASSERT(run.causes[cause].value_or(0) >= 0);
      sum += run.causes[cause].value_or(0);
    }
    RC_ASSERT(std::abs(sum - seconds(run.wall)) < 1e-12);
    RC_ASSERT(run.sum(&RankFigures::quality).unmatched_sends == 0U);
    RC_ASSERT(run.sum(&RankFigures::critical) <= run.wall);
  });
}

// A part's ends cut through calls, as those of a long recording's windows do.
TEST_F(AnyRun, HasPartsWhoseCausesSumToTheirLength) {
  check([](const std::string& folder) {
    const mpiwhy::Run whole = measure_trace(folder);
    const Time from = whole.start + Time(*rc::gen::inRange<std::int64_t>(0, whole.wall.count()));
    const Time to =
        from + Time(*rc::gen::inRange<std::int64_t>(0, (whole.start + whole.wall - from).count()) + 1);
    const mpiwhy::Run part = measure_trace(folder, {.selection = {.part = Interval{from, to}}});
    double sum = 0;
    for (const Cause cause : all_causes) sum += part.causes[cause].value_or(0);
    RC_ASSERT(std::abs(sum - seconds(to - from)) < 1e-12);
    RC_ASSERT(part.sum(&RankFigures::critical) <= part.wall);
  });
}

TEST_F(AnyRun, GivesTheSameReportOnAnyNumberOfWorkers) {
  check([](const std::string& folder) {
    RC_ASSERT(json_from_workers(folder, *rc::gen::element(2U, 3U, 5U)) == json_from_workers(folder, 1));
  });
}

TEST_F(AnyRun, GivesTheSameReportWhenWorkersMatchItInManyRounds) {
  for (const Rank ranks : {2, 3, 7}) {
    const std::string folder = new_folder();
    write_random_run(folder, ranks, 4000, ranks);
    const std::string alone = json_from_workers(folder, 1);
    for (const Worker workers : {2, 5})
      EXPECT_EQ(json_from_workers(folder, workers), alone) << ranks << " ranks";
  }
}

TEST_F(AnyRun, GivesTheSameReportInBatches) {
  check([](const std::string& folder) {
    RC_ASSERT(json_from_workers(folder, *rc::gen::element(2U, 3U, 5U), {.in_batches = true}) ==
              json_from_workers(folder, 1));
  });
}

TEST_F(AnyRun, GivesTheSameReportInManyBatchesAlsoOfAPart) {
  const std::string folder = new_folder();
  write_random_run(folder, 7, 20'000, 1);
  const Selection part{.part = Interval{100ms, 2s}};
  EXPECT_EQ(json_from_workers(folder, 3, {.in_batches = true}), json_from_workers(folder, 1));
  EXPECT_EQ(json_from_workers(folder, 5, {.in_batches = true, .selection = part}),
            json_from_workers(folder, 1, {.selection = part}));
}

// Each rank hands its part on to a new thread several times. One message is under way from start to end.
TEST_F(AnyRun, ThatIsAPingPongTakesFarFewerRoundsThanMessages) {
  constexpr int threads = 4, steps_each = 15'000, steps = threads * steps_each;
  Trace trace = new_trace({0, 1});
  for (const Rank rank : {0, 1}) {
    for (int turn = 0; turn < threads; ++turn) {
      auto& thread = trace.thread(rank);
      if (turn == 0) thread.init(0s, 0s);
      if (turn == 0 && rank == 0) thread.call("MPI_Send", 1ns, 2ns, {Send{1, 8, 1}});
      for (int step = turn * steps_each; step < (turn + 1) * steps_each; ++step) {
        const Time start = step * 10us + Time(step % 7);
        if (rank == step % 2U)
          thread.call("MPI_Send", start + 6us, start + 7us, {Send{1 - rank, 8}});
        else
          thread.call("MPI_Recv", start + 1us, start + 8us, {Receive{1 - rank, 8}});
      }
      if (turn != 0) continue;
      if (rank == 1) thread.call("MPI_Recv", steps * 10us, steps * 10us + 1us, {Receive{0, 8, 1}});
      thread.finalize(steps * 10us + 2us, steps * 10us + 2us);
    }
  }
  trace.finish();
  std::size_t rounds = 0;
  EXPECT_EQ(json_from_workers(last_folder(), 2, {.rounds = &rounds}), json_from_workers(last_folder(), 1));
  EXPECT_LT(rounds, steps / 25);
}

// Each step has a message from one worker to the other, and a barrier for which the ranks are late in turn.
TEST_F(AnyRun, WithGlobalCollectivesTakesFarFewerRoundsThanSteps) {
  const auto rounds_for = [&](int steps) {
    Trace trace = new_trace({0, 1});
    for (const Rank rank : {0, 1}) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      for (int step = 0; step < steps; ++step) {
        const Time start = step * 10us;
        if (rank == step % 2U)
          thread.call("MPI_Send", start + 3us, start + 4us, {Send{1 - rank, 8}});
        else
          thread.call("MPI_Recv", start + 1us, start + 5us, {Receive{1 - rank, 8}});
        thread.call("MPI_Barrier", start + (rank == step % 2U ? 6us : 8us), start + 10us, {Collective{}});
      }
      thread.finalize(steps * 10us, steps * 10us);
    }
    trace.finish();
    std::size_t rounds = 0;
    EXPECT_EQ(json_from_workers(last_folder(), 2, {.rounds = &rounds}), json_from_workers(last_folder(), 1));
    return rounds;
  };
  // Matching takes more rounds to save memory, up to a fixed number.
  EXPECT_LT(rounds_for(60'000), 60'000 / 50);
}

TEST_F(AnyRun, IsPredictedToItsEndAndNoFasterOnASlowerLink) {
  check([](const std::string& folder) {
    SoleWorker worker;
    Study study(folder, worker, {.keep_transfers = true});
    const mpiwhy::Run run = study.measure();
    const predict::Model model(study, run, std::nullopt);
    RC_ASSERT(std::abs(model.predict({}) - seconds(run.wall)) < 1e-9);
    RC_ASSERT(model.predict({.bandwidth = 1e3, .latency = 1}) >=
              model.predict({.bandwidth = 1e12, .latency = 0}));
  });
}

}  // namespace
}  // namespace mpiwhy::test
