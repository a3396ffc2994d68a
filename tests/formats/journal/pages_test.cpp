#include "formats/journal/pages.hpp"

#include <gtest/gtest.h>

#include <random>

#include "tests/formats/journal/builder/journal_builder.hpp"

namespace mpiwhy::formats::journal {
namespace {

constexpr std::uint64_t keep = 1 << 20;
constexpr std::uint32_t sites = 5;

// A long journal in memory, with calls that take as many ticks as their site's number.
struct LongJournal {
  LongJournal(unsigned seed, int flushes) {
    header->ring_words = 8;
    header->keep = keep;
    PageWriter writer(LongLayout(*header), {});
    std::mt19937 random(seed);
    Ticks now = 0;
    std::vector<Word> rest;
    for (int flush = 0; flush < flushes; ++flush) {
      JournalBuilder more;
      more.words = rest;
      for (int call = 0; call < 500; ++call) {
        const std::uint32_t site = 1 + random() % sites;
        more.enter(site, 100).put(Kind::send, 8, Route{1, static_cast<std::int32_t>(site), 7}).leave(site);
        ++calls[site];
        now += 100 + site;
      }
      // A flush may fall inside a call.
      const std::size_t taken = more.words.size() - (flush + 1 < flushes && random() % 2 == 0 ? 1 : 0);
      rest.assign(more.words.begin() + static_cast<std::ptrdiff_t>(taken), more.words.end());
      header->written = header->flushed += taken;
      const auto time = static_cast<std::int64_t>(now);
      EXPECT_TRUE(writer.add(std::span(more.words).first(taken), header->flushed, {now, time, time},
                             [&](std::span<const Word> words, std::uint64_t offset) {
                               file.resize(std::max(file.size(), offset / sizeof(Word) + words.size()));
                               std::ranges::copy(words, file.data() + offset / sizeof(Word));
                               return true;
                             }));
    }
  }

  KeptWords kept() const {
    const Read read = [&](std::uint64_t words, std::uint64_t offset) {
      const auto from = std::span(file).subspan(std::min(offset / sizeof(Word), file.size()));
      return std::vector(from.data(), from.data() + std::min(words, from.size()));
    };
    return read_pages(*header, read_ledger(*header, read), {}, read);
  }

  std::unique_ptr<Header> header = std::make_unique<Header>();
  std::vector<Word> file;
  std::array<std::uint64_t, sites + 1> calls{};
};

TEST(LongJournals, KeepTheirSizeAndExactTotalsAtAnyLength) {
  for (const int flushes : {1, 20, 1000}) {
    const LongJournal journal(flushes, flushes);
    EXPECT_LE(journal.file.size() * sizeof(Word), keep);
    const KeptWords kept = journal.kept();
    EXPECT_FALSE(kept.damaged);
    for (std::uint32_t site = 1; site <= sites; ++site) {
      EXPECT_EQ(kept.totals.at(site).calls, journal.calls[site]);
      EXPECT_EQ(kept.totals.at(site).ticks, site * journal.calls[site]);
      EXPECT_EQ(kept.totals.at(site).sent, 8 * journal.calls[site]);
    }
  }
}

TEST(LongJournals, ADamagedPageIsAGapAndLosesNoTotals) {
  LongJournal journal(1, 3);
  const std::size_t whole = journal.kept().words.size();
  journal.file.at(LongLayout(*journal.header).first_slot / sizeof(Word) + 50) ^= 1;
  const KeptWords kept = journal.kept();
  EXPECT_LT(kept.words.size(), whole);
  EXPECT_EQ(kept.totals.at(1).calls, journal.calls[1]);
}

TEST(LongJournals, CountedQueriesAreInTheTotalsAndNeverHeldBack) {
  JournalBuilder builder;
  builder.put(Kind::queries, 1, Queries{4000, 7, 50}).put(Kind::queries, 1, Queries{500, 8, 90});
  Digest digest;
  EXPECT_EQ(digest.add(builder.words, UINT64_MAX).at(0).end, 90);
  EXPECT_EQ(digest.totals().at(1).calls, 4500);
  EXPECT_EQ(digest.totals().at(1).ticks, 32'000);
}

TEST(LongJournals, AnyWordsGiveAStateThatLoadsAgain) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<Word> words(200), state;
    for (Word& word : words)
      word = random() % 4 == 0 ? random()
                               : item_head(static_cast<Kind>(random() % 48), random() % 5, random() % 3);
    Digest digest;
    digest.add(words, 500, round % 2 == 0);
    digest.save(state);
    EXPECT_TRUE(Digest().load(state));
  }
}

}  // namespace
}  // namespace mpiwhy::formats::journal
