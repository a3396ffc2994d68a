#include <gmock/gmock.h>
#include <unistd.h>

#include "formats/convert/definitions/definitions.hpp"
#include "formats/convert/events/rank_events.hpp"
#include "formats/folder/merge.hpp"
#include "formats/otf2/events.hpp"
#include "tests/formats/journal/builder/journal_builder.hpp"

namespace mpiwhy::formats {
namespace {

struct Samples : otf2::EventSink {
  void enter(const otf2::Entry&) override {}
  void leave(Time, std::optional<std::string_view>) override {}
  void sample(Time, const otf2::Sample& sample) override {
    seen.emplace_back(sample.values, sample.missing.to_string());
  }
  std::vector<std::pair<archive::SampleValues, std::string>> seen;
};

TEST(Conversion, KeepsWhichFieldsEachSampleHasAndCountsUnknownItems) {
  using journal::Kind;
  using Values = archive::SampleValues;
  const std::string trace = testing::TempDir() + "samples." + std::to_string(getpid());
  std::filesystem::create_directories(folder::work_folder(trace));
  journal::JournalBuilder(0, 2)
      .site("MPI_Send")
      .put(Kind::sample, 0, Values{1, 2, 3, 4, 5, 6, 7})
      .enter(1, 1)
      .leave(1)
      .write(folder::journal_file(trace, 0, 0));
  journal::JournalBuilder(1, 2)
      .site("MPI_Send")
      .put(Kind::sample, 0, std::array<journal::Word, 2>{1, 2})
      .enter(1, 1)
      .put(Kind::first_unknown, 0, Values{})
      .put(Kind::sample, 4, Values{1, 2, 3, 4, 5, 6, 7})
      .leave(1)
      .write(folder::journal_file(trace, 1, 0));
  const auto stage = folder::Stage::of_recovery(trace);
  stage.make();
  convert::Definitions merged(2);
  for (const Rank rank : {0, 1}) merged.add(convert::convert_rank(trace, rank, stage.folder()));
  convert::write_definitions(merged, stage.folder());
  folder::MergeLock lock(trace);
  stage.publish_and_remove_journals(lock);

  const otf2::Definitions definitions = otf2::read_definitions(trace);
  Samples samples;
  otf2::EventReader reader(definitions, 0, 2);
  for (const Rank rank : {0, 1}) reader.read(rank, definitions.ranks[rank].threads[0], samples);
  EXPECT_THAT(samples.seen,
              testing::ElementsAre(
                  testing::Pair(Values{1, 2, 3, 4, 5, 6, 7}, archive::SampleFields().to_string()),
                  testing::Pair(Values{1, 2}, (~archive::SampleFields(0b11)).to_string()),
                  testing::Pair(Values{1, 2, 0, 4, 5, 6, 7}, archive::SampleFields(0b100).to_string())));
  EXPECT_EQ(definitions.property(1, archive::property::unknown_items), "1");
  std::filesystem::remove_all(trace);
}

}  // namespace
}  // namespace mpiwhy::formats
