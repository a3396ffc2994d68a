#include "formats/convert/events/event_file.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "formats/convert/events/archive_writer.hpp"

namespace mpiwhy::formats::convert {
namespace {

// Writes the same events with our encoder and with the library.
class BothWriters : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder); }

  // Of every length, and sometimes the undefined value.
  template <class Field>
  Field any() {
    if constexpr (std::is_signed_v<Field>) return OTF2_UNDEFINED_INT64;
    return static_cast<Field>(chance() % 8 == 0 ? ~0ULL : chance() >> chance() % 64);
  }

  template <class... Fields>
  void put(const Record<Fields...>& kind) {
    time += chance() % 2;
    std::apply(
        [&](Fields... fields) {
          ours.put(kind, time, fields...);
          archive.check(kind.in_library(theirs, nullptr, time, fields...));
        },
        std::tuple<Fields...>{any<Fields>()...});
  }

  void expect_the_same_bytes() {
    ours.close();
    archive.close();
    const auto contents = [&](const char* name) {
      return (std::ostringstream() << std::ifstream(folder + name).rdbuf()).str();
    };
    EXPECT_EQ(contents("/ours.evt"), contents("/traces/0.evt"));
  }

  std::string folder = testing::TempDir() + "events." + std::to_string(getpid());
  ArchiveWriter archive{folder, ArchiveWriter::Share::head};
  OTF2_ErrorCode opened = OTF2_Archive_OpenEvtFiles(archive.get());
  OTF2_EvtWriter* theirs = OTF2_Archive_GetEvtWriter(archive.get(), 0);
  EventFile ours{folder + "/ours.evt"};
  std::mt19937_64 chance{1};
  OTF2_TimeStamp time = 1'000'000;
};

TEST_F(BothWriters, AgreeOnEveryRecord) {
  using namespace record;
  const auto put_each = [&](const auto&... kinds) { (put(kinds), ...); };
  for (int round = 0; round < 50; ++round) {
    put_each(measurement_on_off, enter, leave, mpi_send, mpi_isend, mpi_isend_complete, mpi_irecv_request,
             mpi_recv, mpi_irecv, mpi_request_cancelled, mpi_collective_begin, mpi_collective_end,
             rma_win_create, rma_win_destroy, rma_collective_begin, rma_collective_end, rma_group_sync,
             rma_request_lock, rma_release_lock, rma_put, rma_get, rma_atomic, rma_op_complete_non_blocking,
             io_create_handle, io_destroy_handle, io_operation_begin, io_operation_issued,
             io_operation_complete, program_end, non_blocking_collective_request,
             non_blocking_collective_complete);
  }
  expect_the_same_bytes();
}

TEST_F(BothWriters, AgreeOnAttributesMetricsAndTheBeginning) {
  ours.put_program_begin(time, 7);
  OTF2_EvtWriter_ProgramBegin(theirs, nullptr, time, 7, 0, nullptr);

  const std::uint64_t values[] = {0, 1ULL << 40};
  const OTF2_Type types[] = {OTF2_TYPE_UINT64, OTF2_TYPE_UINT64};
  const OTF2_MetricValue their_values[] = {{.unsigned_int = values[0]}, {.unsigned_int = values[1]}};
  ours.put_metric(time, 0, values);
  OTF2_EvtWriter_Metric(theirs, nullptr, time, 0, 2, types, their_values);

  const EventAttribute attributes[] = {
      {0, OTF2_TYPE_SOURCE_CODE_LOCATION, 300}, {1, OTF2_TYPE_UINT64, 1ULL << 33}, {3, OTF2_TYPE_STRING, 0}};
  OTF2_AttributeList* list = OTF2_AttributeList_New();
  for (const auto [id, type, value] : attributes)
    OTF2_AttributeList_AddAttribute(list, id, type, {.uint64 = value});
  ours.put_with(attributes, record::enter, time + 1, 5);
  OTF2_EvtWriter_Enter(theirs, list, time + 1, 5);
  OTF2_AttributeList_Delete(list);
  expect_the_same_bytes();
}

}  // namespace
}  // namespace mpiwhy::formats::convert
