// What an earlier or a later release may have written.

#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

using testing::Contains;

class GrowingFormats : public TraceTest {
 protected:
  // Of 4 s, the rank waits 1 s for a CPU and sleeps 2 s over a megabyte of I/O.
  Report report_with(const std::vector<std::string>& metrics) {
    Trace trace = new_trace({0});
    trace.set_metrics(metrics);
    write_one_step(trace, {4s}, [](Rank, Time) { return sample_of(1s, 1s, 1, 1 << 20); });
    return report_of(trace);
  }

  std::vector<std::string> without(std::string_view name) const {
    std::vector<std::string> rest = all;
    std::erase(rest, name);
    return rest;
  }

  const std::vector<std::string> all{formats::archive::sample_metrics.begin(),
                                     formats::archive::sample_metrics.end()};
};

TEST_F(GrowingFormats, ASamplesFieldsAreFoundByName) {
  std::vector<std::string> shuffled(all.rbegin(), all.rend());
  for (int i = 0; i < 100; ++i)
    shuffled.insert(shuffled.begin() + i % 5, "mpiwhy::later_" + std::to_string(i));
  const Report report = report_with(shuffled);
  EXPECT_EQ(cause_of(report.run, Cause::cpu_contention), 1);
  EXPECT_EQ(cause_of(report.run, Cause::blocked), 2);
  EXPECT_EQ(first_of(report.findings), "blocked/file_io");
  EXPECT_THAT(report.warnings, testing::IsEmpty());
}

TEST_F(GrowingFormats, AMissingFieldCostsOnlyWhatRestsOnIt) {
  for (const auto& [field, finding] :
       std::map<std::string, std::string>{{"cpu", "blocked/file_io"},
                                          {"timeslices", "blocked/file_io"},
                                          {"io_bytes", "blocked/null"},
                                          {"process_cpu", "blocked/null"},
                                          {"voluntary_switches", "blocked/null"}}) {
    const Report report = report_with(without("mpiwhy::" + field));
    EXPECT_EQ(cause_of(report.run, Cause::cpu_contention), 1) << field;
    EXPECT_EQ(cause_of(report.run, Cause::blocked), 2) << field;
    EXPECT_EQ(first_of(report.findings), finding) << field;
    EXPECT_THAT(report.warnings, Contains(HasSubstr(field)));
  }
}

TEST_F(GrowingFormats, WithoutCpuTimeOrRunQueueNoTimeOffTheCpuIsClaimed) {
  for (const char* field : {"mpiwhy::thread_cpu", "mpiwhy::run_queue"}) {
    const Report report = report_with(without(field));
    EXPECT_EQ(report.run.causes[Cause::blocked], std::nullopt);
    EXPECT_THAT(report.warnings, Contains(HasSubstr(field)));
  }
}

TEST_F(GrowingFormats, UnknownRecordsOfEveryShapeAreSteppedOverAndReported) {
  Trace trace = new_trace({0});
  auto& thread = trace.thread(0).init(0s, 0s);
  OTF2_EvtWriter* const out = thread.events();
  const std::vector<OTF2_Type> types(200, OTF2_TYPE_DOUBLE);
  const std::vector<OTF2_MetricValue> values(200, {.floating_point = 0.1});
  synthetic::require(OTF2_EvtWriter_CallingContextSample(out, nullptr, 1, 300, 2, 0));
  synthetic::require(OTF2_EvtWriter_MpiRequestTest(out, nullptr, 2, 70'000));
  synthetic::require(OTF2_EvtWriter_Metric(out, nullptr, 3, 9, values.size(), types.data(), values.data()));
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  synthetic::require(OTF2_EvtWriter_OmpFork(out, nullptr, 4, 300));
  for (const auto task_record :
       {OTF2_EvtWriter_OmpTaskCreate, OTF2_EvtWriter_OmpTaskSwitch, OTF2_EvtWriter_OmpTaskComplete})
    synthetic::require(task_record(out, nullptr, 5, 70'000));
  OTF2_AttributeRef id = 100;
  for (OTF2_Type type = OTF2_TYPE_UINT8; type <= OTF2_TYPE_LOCATION_GROUP; ++type) {
    for (const std::uint64_t bits : {0UL, 0x0102030405060708UL, UINT64_MAX})
      synthetic::require(OTF2_AttributeList_AddAttribute(thread.attributes(), ++id, type, {.uint64 = bits}));
  }
  thread.call("MPI_Wtime", 1s, 3s, {synthetic::CalledFrom{"solve", "a.c", 7}}).finalize(4s, 4s);

  const Report report = report_of(trace);
  EXPECT_EQ(report.functions.at("MPI_Wtime").time, 2s);
  EXPECT_EQ(report.run.job->paths.place_of(report.run.sites[0].site.path).caller, "solve");
  EXPECT_THAT(report.warnings, Contains(HasSubstr("7 unknown records")));
}

}  // namespace
}  // namespace mpiwhy::test
