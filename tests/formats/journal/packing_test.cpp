#include "formats/journal/packing.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "formats/journal/items.hpp"

namespace mpiwhy::formats::journal {
namespace {

struct Packed {
  explicit Packed(const std::vector<Word>& words) : tokens(most_tokens_for(words.size())) {
    LastEnters scratch;
    head = pack(words, tokens.data(), scratch);
    tokens.resize(head.tokens);
  }
  // Empty if the tokens are refused.
  std::vector<Word> words() const {
    std::vector<Word> result(head.words);
    return unpack(head, tokens, result) ? result : std::vector<Word>();
  }

  BlockHead head{};
  std::vector<Token> tokens;
};

// Stretches of enters, of equal words and of arbitrary ones.
std::vector<Word> any_words() {
  std::vector<Word> words{*rc::gen::arbitrary<Word>()};
  for (const Word word : *rc::gen::arbitrary<std::vector<Word>>()) {
    const Word next = *rc::gen::element(word, word << 40, timed_head(Kind::enter, word % 3, word % 2));
    words.insert(words.end(), *rc::gen::element<std::size_t>(1, 1, 2, 127, 128, 129, 300), next);
  }
  return words;
}

RC_GTEST_PROP(Packing, AnyWordsComeBack, ()) {
  const std::vector<Word> words = any_words();
  RC_ASSERT(Packed(words).words() == words);
}

RC_GTEST_PROP(Packing, AFlippedBitNeverGivesOtherWords, ()) {
  std::vector<Word> words = any_words();
  words.push_back(1);
  Packed packed(words);
  packed.tokens[*rc::gen::inRange<std::size_t>(0, packed.tokens.size())] ^= 1U << *rc::gen::inRange(0, 32);
  RC_ASSERT(packed.words().empty() || packed.words() == words);
}

// Stored journals must open in every later release.
TEST(Packing, FormatTwoKeepsItsNumbers) {
  const Word enter = timed_head(Kind::enter, 1, 0);
  const std::vector<Word> words = {0, enter, 5, 5, 5, enter, 5, 5, 5, ~Word{0}};
  const Packed packed(words);
  EXPECT_THAT(packed.tokens, testing::ElementsAre(0x101 << 14, 0x41 << 14 | 2 << 7, 0x41 << 14 | 2 << 7 | 2,
                                                  1 << 13 | 3, ~0x101U, ~0U));
  EXPECT_EQ(packed.head.check, 0x101 + 2 * 0x104 + ~Word{0x101} + 1 + 2 + 5 + 9);
  EXPECT_EQ(sizeof(BlockHead), 24);
}

TEST(Packing, ACallThatRepeatsItsSitesLastCostsOneTokenForEachTime) {
  const auto tokens_for = [](Ticks rounds) {
    std::vector<Word> words;
    for (Ticks round = 0; round < rounds; ++round) {
      for (const std::uint32_t site : {1, 2})
        words.insert(words.end(), {timed_head(Kind::enter, site, round), item_head(Kind::send, 2, 64), site,
                                   0x7f00'1234'5678, timed_head(Kind::leave, 0, 2 * round)});
    }
    return Packed(words).tokens.size();
  };
  EXPECT_EQ(tokens_for(200) - tokens_for(100), 100 * 2 * 2);
}

}  // namespace
}  // namespace mpiwhy::formats::journal
