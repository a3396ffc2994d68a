// Feeds the journal reader, and the converter behind it. An input is the journal's stream of words; if it has
// bytes left over, the first of them picks a part of the header, which the stream's last words then replace.

#include <filesystem>

#include "formats/base/input_error.hpp"
#include "formats/convert/definitions/definitions.hpp"
#include "formats/convert/events/rank_events.hpp"
#include "formats/folder/merge.hpp"
#include "tests/formats/journal/builder/journal_builder.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mpiwhy::formats;
  using journal::Header;
  const std::string trace = "trace";
  std::filesystem::create_directories(folder::mark_folder(trace, 0));
  const auto stage = folder::Stage::of_job(trace, 0);
  stage.make();

  std::vector<journal::Token> tokens(size / 4);
  std::vector<journal::Word> unpacked(size + 1);
  if (size >= 4) std::memcpy(tokens.data(), data, size / 4 * 4);
  journal::unpack({}, tokens, unpacked);

  journal::JournalBuilder builder(0, 4);
  builder.words.resize(size / 8);
  if (size >= 8) std::memcpy(builder.words.data(), data, size / 8 * 8);
  builder.header->written = builder.words.size();
  builder.header->flushed = builder.words.size() / 8 * 8;
  if (size % 8 != 0 && size > 64) {
    constexpr std::size_t parts[] = {0, offsetof(Header, process), offsetof(Header, totals)};
    const std::uint8_t choice = data[size / 8 * 8];
    std::memcpy(reinterpret_cast<char*>(builder.header.get()) + parts[choice % 3] + choice / 3 % 32 * 8,
                &builder.words[builder.words.size() - size % 8], size % 8 * 8);
  }
  builder.write_as_it_is(folder::journal_file(trace, 0, 0));
  builder.write_as_it_is(folder::work_folder(trace) + '/' + folder::samples_name(0));

  try {
    convert::RankSummary summary = convert::convert_rank(trace, 0, stage.folder());
    if (summary.ranks > 1000) return 0;  // only slow
    convert::Definitions definitions(summary.ranks);
    definitions.add(std::move(summary));
    definitions.complete();
  } catch (const InputError&) {  // a refusal is a right answer
  }
  return 0;
}
