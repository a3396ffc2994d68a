#include "interposer/storage/truncation.hpp"

#include "interposer/storage/stream_digest.hpp"

namespace mpiwhy::interposer {

std::optional<Cut> cut_short(JournalFile& file, std::span<const formats::journal::Word> ring,
                             const formats::journal::PageWriter* pages) {
  // Its archive will be several times as large.
  constexpr std::uint64_t one_in = 16;
  StreamDigest stream(file);
  const std::uint64_t wanted = stream.offset() + (file.bytes() - stream.offset()) / one_in;
  // The first calls are needed, as they say what the rank is.
  while (stream.time() == 0 || stream.offset() < wanted) {
    if (stream.has_all() || !stream.take_block()) return std::nullopt;
  }
  const std::uint64_t kept_bytes = stream.offset(), kept_words = stream.position();
  const std::vector<formats::journal::SiteTotal> kept = stream.digest().totals();
  Cut cut{stream.time()};
  while (!pages && !stream.has_all()) {
    if (!stream.take_block()) return std::nullopt;
  }
  if (!pages) stream.digest().add(ring, UINT64_MAX);
  cut.dropped = pages ? pages->totals() : stream.digest().totals();
  for (std::size_t site = 0; site < kept.size(); ++site) {
    const auto [calls, ticks, sent, received] = kept[site];
    cut.dropped[site] += {-calls, -ticks, -sent, -received};
  }
  return file.end_at(kept_bytes, kept_words) ? std::optional(cut) : std::nullopt;
}

}  // namespace mpiwhy::interposer
