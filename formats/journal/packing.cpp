#include "formats/journal/packing.hpp"

#include <algorithm>
#include <bit>
#include "formats/journal/items.hpp"

namespace mpiwhy::formats::journal {
namespace {

constexpr Token longest_run = 127;
constexpr unsigned shift_place = 7;
constexpr Token in_full = 1U << 13;
constexpr unsigned bits_place = 14;

// How far back the words to compare with are. A word that only looks like an enter does no harm.
class Distance {
 public:
  explicit Distance(LastEnters& last_enters) : last_enters_(last_enters) { last_enters.fill(0); }

  // For each word that has a token.
  std::size_t after(Word word, std::size_t place, std::size_t distance) {
    if (kind_of(word) != Kind::enter) return distance;
    std::uint16_t& last = last_enters_[timed_field(word) % last_enters_.size()];
    distance = place - last;
    last = place;
    return distance;
  }

 private:
  static_assert(max_block_words <= UINT16_MAX);
  LastEnters& last_enters_;
};

}  // namespace

BlockHead pack(std::span<const Word> words, Token* tokens, LastEnters& scratch) {
  Distance distances(scratch);
  Token* next = tokens;
  Word check = words[0];
  std::size_t distance = 1;
  for (std::size_t place = 1; place < words.size(); ++place) {
    const Word* earlier = &words[place - distance];
    const Word* current = &words[place];
    std::size_t run = 0;
    const std::size_t most = std::min<std::size_t>(longest_run, words.size() - place - 1);
    while (current[run] == earlier[run] && run < most) ++run;
    place += run;
    const Word word = current[run];
    const Word change = word ^ earlier[run];
    check += change + place;
    const Token shift = std::countr_zero(change | Word{1} << 63);
    if (change >> shift < Word{1} << (32 - bits_place)) [[likely]] {
      *next++ = run | shift << shift_place | change >> shift << bits_place;
    } else {
      *next++ = run | in_full;
      *next++ = change;
      *next++ = change >> 32;
    }
    distance = distances.after(word, place, distance);
  }
  return {static_cast<std::uint32_t>(words.size()), static_cast<std::uint32_t>(next - tokens), words[0],
          check};
}

bool unpack(const BlockHead& head, std::span<const Token> tokens, std::span<Word> words) {
  LastEnters last_enters;
  Distance distances(last_enters);
  Word check = head.first;
  words[0] = head.first;
  std::size_t place = 1;
  std::size_t distance = 1;
  for (auto next = tokens.begin(); next != tokens.end();) {
    const Token token = *next++;
    Word change = Word{token >> bits_place} << (token >> shift_place & 63);
    if ((token & in_full) != 0) [[unlikely]] {
      if (tokens.end() - next < 2) return false;
      change = next[0] | Word{next[1]} << 32;
      next += 2;
    }
    const std::size_t run_end = place + (token & longest_run);
    if (run_end >= words.size()) return false;
    for (; place < run_end; ++place) words[place] = words[place - distance];
    check += change + place;
    const Word word = words[place] = words[place - distance] ^ change;
    distance = distances.after(word, place++, distance);
  }
  return place == words.size() && check == head.check;
}

}  // namespace mpiwhy::formats::journal
