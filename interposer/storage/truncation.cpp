#include "interposer/storage/truncation.hpp"

#include "formats/journal/packing.hpp"

namespace mpiwhy::interposer {

std::optional<Cut> cut_short(JournalFile& file, std::span<const formats::journal::Word> ring) {
  using namespace formats::journal;  // NOLINT(google-build-using-namespace)
  // Its archive will be several times as large.
  constexpr std::uint64_t one_in = 16;
  const std::uint64_t start = header_bytes + file.header()->ring_words * sizeof(Word);
  Digest digest;
  std::vector<SiteTotal> kept_totals;
  std::uint64_t kept_bytes = 0, kept_words = 0;
  Ticks kept_time = 0;
  std::vector<Token> tokens;
  std::vector<Word> words;
  for (std::uint64_t offset = start; offset < file.bytes();) {
    BlockHead head{};
    if (!file.read_at(std::as_writable_bytes(std::span(&head, 1)), offset) || head.words == 0 ||
        head.words > max_block_words || head.tokens > most_tokens_for(head.words))
      return std::nullopt;
    tokens.resize(head.tokens);
    words.resize(head.words);
    if (!file.read_at(std::as_writable_bytes(std::span(tokens)), offset + sizeof head) ||
        !unpack(head, tokens, words))
      return std::nullopt;
    const std::vector<Stretch> stretches = digest.add(words, UINT64_MAX);
    offset += sizeof head + tokens.size() * sizeof(Token);
    // The first calls are needed, as they say what the rank is.
    if (kept_time != 0 && offset - start > (file.bytes() - start) / one_in) continue;
    kept_bytes = offset;
    kept_words += words.size();
    kept_totals = digest.totals();
    if (!stretches.empty()) kept_time = stretches.back().end;
  }
  if (kept_time == 0) return std::nullopt;
  digest.add(ring, UINT64_MAX);
  Cut cut{kept_time, digest.totals()};
  for (std::size_t site = 0; site < kept_totals.size(); ++site) {
    const auto [calls, ticks, sent, received] = kept_totals[site];
    cut.dropped[site] += {-calls, -ticks, -sent, -received};
  }
  return file.end_at(kept_bytes, kept_words) ? std::optional(cut) : std::nullopt;
}

}  // namespace mpiwhy::interposer
