#include "analyzer/model/excerpt.hpp"
#include "analyzer/report/foci.hpp"
#include "analyzer/report/pictures/rank_rows.hpp"
#include "analyzer/views/render.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

using testing::Contains, testing::ElementsAre;

class Excerpts : public TraceTest {
 protected:
  const Excerpt& excerpt_of(Trace& trace, const Selection& selection = {}) {
    trace.finish();
    run_ = measure_trace(last_folder(), {.foci_of = &foci_of, .selection = selection});
    return *run_.excerpt;
  }

  // In each step a rank computes for work(rank, step), and all meet in a barrier.
  static void write_steps(Trace& trace, Rank ranks, int steps, const std::function<Time(Rank, int)>& work) {
    std::vector<Time> ends{0s};
    for (int step = 0; step < steps; ++step) {
      Time longest{};
      for (Rank rank = 0; rank < ranks; ++rank) longest = std::max(longest, work(rank, step));
      ends.push_back(ends.back() + longest + 1us);
    }
    for (Rank rank = 0; rank < ranks; ++rank) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      for (int step = 0; step < steps; ++step)
        thread.call("MPI_Barrier", ends[step] + work(rank, step), ends[step + 1], {Collective{}});
      thread.finalize(ends.back(), ends.back());
    }
  }

  static std::vector<std::uint32_t> hosts_of(Rank ranks, Rank per_host) {
    std::vector<std::uint32_t> hosts(ranks);
    for (Rank rank = 0; rank < ranks; ++rank) hosts[rank] = rank / per_host;
    return hosts;
  }

  static bool holds(const Excerpt& excerpt, Rank rank, Interval when) {
    return std::ranges::any_of(excerpt.pieces, [&](const Excerpt::Piece& piece) {
      return piece.rank == rank && piece.when.overlap(when) == when.length();
    });
  }

  mpiwhy::Run run_;
};

TEST_F(Excerpts, OfASmallRunHaveEveryCallAndWhomItWaitedFor) {
  Trace trace = new_trace({0, 0, 0});
  write_steps(trace, 3, 10, [](Rank rank, int) { return rank == 2 ? 3ms : 1ms; });
  const Excerpt& excerpt = excerpt_of(trace);
  ASSERT_EQ(excerpt.calls.size(), 3 * 11);
  const Excerpt::HeldCall &waiting = excerpt.calls[4], &late = excerpt.calls[2 * 11 + 4];
  EXPECT_EQ(waiting.enter, 4 * 3001us + 1ms);
  EXPECT_EQ(waiting.ready - waiting.enter, 2ms);
  EXPECT_EQ(waiting.awaited, 2);
  EXPECT_FALSE(waiting.gap_is_critical);
  EXPECT_EQ(late.awaited, no_rank);
  EXPECT_TRUE(late.gap_is_critical);
}

TEST_F(Excerpts, NeverHaveTheCriticalPathInAWait) {
  Trace trace = new_trace({0, 0});
  // Far more turns than slices, and some that span many.
  write_steps(trace, 2, 20'000, [](Rank rank, int step) {
    return static_cast<Rank>(step % 2) != rank ? 1us : step % 5000 < 2 ? 100ms : 30us;
  });
  const Excerpt& excerpt = excerpt_of(trace);
  Time critical{};
  for (const Excerpt::Cell& cell : excerpt.cells) {
    EXPECT_LE(cell.critical + cell.times[index_of(waiting_in_mpi)], excerpt.column_width);
    critical += cell.critical;
  }
  EXPECT_EQ(critical, run_.wall);
}

TEST_F(Excerpts, OfALargeRunHoldTheWorstStretchAndAUsualStepWithinTheBudget) {
  Trace trace = new_trace({0, 0, 0, 0});
  // Rank 1 is slow for a while, and rank 3 once stumbles for longer than any of its steps.
  write_steps(trace, 4, 40'000, [](Rank rank, int step) {
    return rank == 1 && step >= 30'000 && step < 36'000 ? 400us : rank == 3 && step == 77 ? 5ms : 100us;
  });
  const Excerpt& excerpt = excerpt_of(trace);
  EXPECT_LE(2 * excerpt.calls.size() + excerpt.operations.size(), Excerpt::budget);
  EXPECT_GT(excerpt.calls.size(), Excerpt::budget / 5);
  ASSERT_EQ(excerpt.worst.size(), 1);
  const Time slow_from = 30'000 * 101us + 4900us;
  EXPECT_EQ(excerpt.worst[0].rank, 1);
  EXPECT_GT(excerpt.worst[0].moment, slow_from);
  EXPECT_LT(excerpt.worst[0].moment, slow_from + 6000 * 401us);
  EXPECT_NEAR(seconds(excerpt.typical.when.length()), 1.25 * 101e-6, 1e-7);
  for (Rank rank = 0; rank < 4; ++rank) {
    EXPECT_TRUE(holds(excerpt, rank, excerpt.worst[0].when));
    EXPECT_TRUE(holds(excerpt, rank, excerpt.typical.when));
  }
}

TEST_F(Excerpts, KeepAnOddRankAndAnOddHostApartFromTheHostsThatShareTheirRows) {
  Trace trace = new_trace(hosts_of(384, 6));
  write_steps(trace, 384, 2, [](Rank rank, int) { return rank == 21 ? 2ms : rank / 6 == 20 ? 15ms : 10ms; });
  std::vector<std::vector<Rank>> rows;
  for (const Excerpt::Row& row : excerpt_of(trace).rows) rows.push_back(row.ranks);
  EXPECT_EQ(rows.size(), 32 + 2);
  EXPECT_THAT(rows, Contains(ElementsAre(21)));
  EXPECT_THAT(rows, Contains(ElementsAre(120, 121, 122, 123, 124, 125)));
  EXPECT_THAT(rows, Contains(ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)));
}

TEST_F(Excerpts, SplitAHostWhoseRanksDifferByDegrees) {
  Trace trace = new_trace(hosts_of(128, 128));
  write_steps(trace, 128, 2, [](Rank rank, int) { return 1ms + rank * 70us; });
  // 5% of a step are seven of those 70 us.
  for (const Excerpt::Row& row : excerpt_of(trace).rows) EXPECT_LE(row.ranks.back() - row.ranks.front(), 7);
}

TEST_F(Excerpts, HaveARowForEachRankOfADeadlockAmongMany) {
  Trace trace = new_trace(hosts_of(256, 128));
  trace.set_property(property::ending, "killed");
  for (Rank rank = 0; rank < 256; ++rank) {
    auto& thread = trace.thread(rank).init(0s, 0s);
    if (rank == 77 || rank == 201)
      thread.call("MPI_Recv", 1ms, 9s, {synthetic::NeverReturned{std::to_string(278 - rank)}});
    else
      thread.call("MPI_Barrier", 1ms, 9s, {Collective{}, synthetic::NeverReturned{}});
  }
  const Excerpt& excerpt = excerpt_of(trace);
  ASSERT_EQ(excerpt.rows.size(), 4);
  EXPECT_THAT(excerpt.rows[1].ranks, ElementsAre(77));
  EXPECT_THAT(excerpt.rows[3].ranks, ElementsAre(201));
  EXPECT_EQ(excerpt.worst.at(0).rank, 77);
}

TEST_F(Excerpts, DoNotDenyAWaitThatTheTraceCannotShow) {
  Trace trace = new_trace({0, 0});
  trace.thread(0).init(0s, 0s).call("MPI_Recv", 1s, 2s, {Receive{1, 8}}).finalize(2s, 2s);
  trace.thread(1).init(0s, 0s).finalize(2s, 2s);
  EXPECT_TRUE(excerpt_of(trace).calls.at(0).may_have_waited);
}

TEST_F(Excerpts, OfAPartKeepItsTimes) {
  Trace trace = new_trace({0, 0});
  write_steps(trace, 2, 100, [](Rank, int) { return 999us; });
  const Excerpt& excerpt = excerpt_of(trace, {.part = Interval{20'500us, 30'500us}});
  ASSERT_EQ(excerpt.calls.size(), 2 * 11);
  EXPECT_EQ(excerpt.calls[0].enter, 20'999us);
  EXPECT_TRUE(holds(excerpt, 1, {20'500us, 30'500us}));
}

TEST_F(Excerpts, OfALongRecordingHaveTheCallsTrueLengths) {
  Trace trace = new_trace({0, 0});
  trace.set_property(property::totals, "1000 0 0 0");
  for (const Rank rank : {0, 1}) {
    auto& thread = trace.thread(rank).init(0s, 0s);
    for (int window = 0; window < 5; ++window) {
      if (window > 0) thread.recording(window * 1s, true);
      for (Time now = window * 1s; now < window * 1s + 100ms; now += 10ms)
        thread.call("MPI_Sendrecv", now + 7ms, now + 10ms,
                    {Send{1 - rank, 8, static_cast<std::uint32_t>(now / 1ms)},
                     Receive{1 - rank, 8, static_cast<std::uint32_t>(now / 1ms)}});
      if (window < 4) thread.recording(window * 1s + 100ms, false);
    }
    thread.finalize(4100ms, 4100ms);
  }
  const Excerpt& excerpt = excerpt_of(trace);
  ASSERT_EQ(excerpt.windows.size(), 5);
  ASSERT_GE(excerpt.calls.size(), 20);
  for (const Excerpt::HeldCall& call : excerpt.calls) {
    if (call.leave == call.enter) continue;  // at a window's edge
    EXPECT_NEAR(seconds(call.leave - call.enter), 3e-3, 1e-8);
    EXPECT_LT(call.enter % 1s, 100ms);
  }
}

// Every call has a line of its own with a long name, a long wait, and a message to another rank.
TEST_F(Excerpts, MakeAPageOfUnderTenMegabytesOfAnyTrace) {
  constexpr Rank ranks = 128;
  Trace trace = new_trace(hosts_of(ranks, 1));
  for (Rank rank = 0; rank < ranks; ++rank) {
    trace.name_host(rank, std::to_string(rank) + std::string(250, '&') + std::to_string(rank));
    auto& thread = trace.thread(rank).init(0s, 0s);
    for (Rank step = 1; step < 200; ++step) {
      const Rank by = 1 + step % (ranks - 1);
      const std::string name = std::to_string(step * 16 + rank % 16) + std::string(1000, '<');
      thread.call("MPI_Sendrecv", step * 100s + (rank * step % 97) * 999'999'937ns, step * 100s + 99s,
                  {Send{(rank + by) % ranks, 1ULL << 35U}, Receive{(rank + ranks - by) % ranks, 1ULL << 35U},
                   synthetic::CalledFrom{name, name + ".c", step}});
    }
    thread.finalize(20'000s, 20'000s);
  }
  excerpt_of(trace);
  EXPECT_LT(views::to_html(answer_of(make_report(run_))).size(), 10'000'000);
}

TEST(HostLabels, KeepWhatTellsTheHostsApart) {
  const auto labels = [](std::initializer_list<const char*> names) {
    Job job;
    for (const char* name : names) job.hosts.push_back({name});
    return pictures::host_labels(job);
  };
  EXPECT_THAT(labels({"n1.hpc.example.org", "n2.hpc.example.org"}), ElementsAre("n1", "n2"));
  EXPECT_THAT(labels({"compute-node-17.example.org"}), ElementsAre("compute-node-17"));
  EXPECT_THAT(labels({"compute-node-rack12-017.example.org", "compute-node-rack13-017.example.org"}),
              ElementsAre("node-rack12", "node-rack13"));
  EXPECT_THAT(labels({"node1", "login.example.org"}), ElementsAre("node1", "login.example.org"));
  EXPECT_THAT(labels({"a_very_long_name_", "-"}), ElementsAre("a_very_long_name_", "-"));
}

}  // namespace
}  // namespace mpiwhy::test
