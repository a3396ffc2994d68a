#pragma once

// How words are stored once they leave the ring. Writing a word to a file costs several times as much as
// packing it, and a call mostly repeats the last one from the same site, but for its times.
//
// A block is a BlockHead and 32-bit tokens. Each word is compared with an earlier one: after an enter, with
// the word that followed that site's last enter. From the low bits up, a token holds how many words are equal
// (7), then for the next word's XOR its trailing zeros (6), whether it follows in full as two more tokens
// (1), and otherwise its remaining bits (18). The last word always has a token.

#include <span>

#include "formats/journal/header.hpp"

namespace mpiwhy::formats::journal {

using Token = std::uint32_t;

struct BlockHead {
  std::uint32_t words;
  std::uint32_t tokens;
  Word first;
  std::uint64_t check;  // `first` plus all XORs and their places, as one wrong token spoils all later words
};
inline constexpr std::size_t max_block_words = 32768;

constexpr std::size_t most_tokens_for(std::size_t words) { return 3 * words; }

// Where in the block each site's last enter was.
using LastEnters = std::array<std::uint16_t, 1024>;

// `words` is not empty, and `tokens` has room for the most that they can need. The caller lends `scratch`, as
// this may run on a small stack.
BlockHead pack(std::span<const Word> words, Token* tokens, LastEnters& scratch);

// Fills `words`, which is not empty. Any tokens are safe; false if they are not what pack() gave.
bool unpack(const BlockHead& head, std::span<const Token> tokens, std::span<Word> words);

}  // namespace mpiwhy::formats::journal
