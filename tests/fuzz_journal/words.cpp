// journal_words JOURNAL: writes a journal's words, unpacked, to standard output. They are the fuzzer's first
// inputs.

#include <cstdio>

#include "formats/journal/word_stream.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (mpiwhy::formats::journal::WordStream words(argv[1]); !words.at_end();) {
    const auto word = words.take();
    std::fwrite(&word, sizeof word, 1, stdout);
  }
}
