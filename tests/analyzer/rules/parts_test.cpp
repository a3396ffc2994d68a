#include "analyzer/compare/diff.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::FieldsAre;

auto part(std::optional<Reason> reason, double seconds, const std::vector<Rank>& ranks,
          Basis basis = Basis::measured) {
  return FieldsAre(reason, DoubleNear(seconds, 1e-9), basis, ElementsAreArray(ranks));
}

class Parts : public TraceTest {
 protected:
  mpiwhy::Run start(Time lateness, Time init) {
    Trace trace = new_trace({0, 0});
    const Time end = lateness + init;
    trace.thread(0).enter("main", 0s).init(0s, end).finalize(end + 1s, end + 1s).leave("main", end + 1s);
    trace.thread(1)
        .enter("main", 0s)
        .init(lateness, end)
        .finalize(end + 1s, end + 1s)
        .leave("main", end + 1s);
    return run_of(trace);
  }
};

TEST_F(Parts, OfAStartAreItsStretches) {
  const Finding finding = make_report(start(1s, 3s)).findings.at(0);
  EXPECT_THAT(finding.parts, ElementsAre(part(Reason::mpi_init, 3, {0, 1}), part(Reason::late_rank, 1, {1})));
  EXPECT_THAT(finding.evidence, HasSubstr("Of the 4.00 s, 1.00 s goes to a rank that started late"));
}

TEST_F(Parts, OfADiffAreWhatGrew) {
  const auto diff = compare::diff_of({start(0s, 3s)}, {start(1s, 3s)});
  EXPECT_THAT(diff.findings.at(0).parts, ElementsAre(part(Reason::late_rank, 1, {1})));
  const auto back = compare::diff_of({diff.b}, {diff.a});
  EXPECT_THAT(back.findings.at(0).parts, ElementsAre(part(Reason::late_rank, -1, {1})));
}

TEST_F(Parts, OfSleepBelongToDifferentRanks) {
  Trace trace = new_trace({0, 0});
  trace.thread(0)
      .sample_at_next_leave(sample_of(0s))
      .init(0s, 0s)
      .sample(3s, sample_of(0s, 0s, 1, 1 << 20))
      .call("MPI_Barrier", 3s, 3s, {Collective{}})
      .finalize(3s, 5s);
  trace.thread(1)
      .init(0s, 0s)
      .sample_at_next_leave(sample_of(3s))
      .call("MPI_Barrier", 0s, 3s, {Collective{}})
      .sample(5s, sample_of(3s, 0s, 1))
      .finalize(5s, 5s);
  EXPECT_THAT(report_of(trace).findings.at(0).parts,
              ElementsAre(part(Reason::file_io, 3, {0}, Basis::modelled),
                          part(Reason::sleep, 2, {1}, Basis::modelled)));
}

TEST_F(Parts, OfContentionHaveEachHostsOwnReason) {
  Trace trace = new_trace({0, 0, 1});
  trace.set_property(property::cpus, "0");
  write_one_step(trace, {4s, 4s, 2s}, [](Rank rank, Time) { return sample_of(1s, rank < 2 ? 3s : 1s); });
  EXPECT_THAT(report_of(trace).findings.at(0).parts,
              ElementsAre(part(Reason::shared_core, 2.25, {0, 1}), part(Reason::other_process, 0.75, {2})));
}

TEST_F(Parts, OfLocalCommunicationFollowTheSizes) {
  Trace trace = new_trace({0, 0});
  for (const Rank rank : {0, 1}) {
    trace.thread(rank)
        .init(0s, 0s)
        .call("MPI_Sendrecv", 0us, 300us, {Send{1 - rank, 1 << 20}, Receive{1 - rank, 1 << 20}})
        .call("MPI_Sendrecv", 300us, 400us, {Send{1 - rank, 8}, Receive{1 - rank, 8}})
        .finalize(400us, 400us);
  }
  EXPECT_THAT(
      report_of(trace).findings.at(0).parts,
      ElementsAre(part(Reason::volume, 300e-6, {0, 1}), part(Reason::small_messages, 100e-6, {0, 1})));
}

}  // namespace
}  // namespace mpiwhy::test
