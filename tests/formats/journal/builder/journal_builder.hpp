#pragma once

#include <cstring>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "formats/journal/items.hpp"
#include "formats/journal/packing.hpp"

namespace mpiwhy::formats::journal {

// Writes a journal by hand. A tick is a nanosecond.
class JournalBuilder {
 public:
  explicit JournalBuilder(std::uint32_t rank = 0, std::uint32_t ranks = 1) {
    *header = {.magic = magic, .version = version, .ring_words = 8, .rank = rank, .ranks = ranks};
    header->process.last_reading.replace({1'000'000, 1'000'000, 1'000'000});
  }

  template <class Value, class Body>
  JournalBuilder& put(Kind kind, Value value, const Body& body, const std::string& tail = "") {
    const std::size_t size = (sizeof body + tail.size() + 7) / 8;
    words.push_back(item_head(kind, size, static_cast<std::uint64_t>(value)));
    words.resize(words.size() + size);
    char* bytes = reinterpret_cast<char*>(&words[words.size() - size]);
    std::memcpy(bytes, &body, sizeof body);
    tail.copy(bytes + sizeof body, tail.size());
    return *this;
  }
  JournalBuilder& site(const std::string& function) {
    return put(Kind::site, Role::plain, SiteDefinition{0}, function);
  }
  JournalBuilder& enter(std::uint32_t site, Ticks elapsed) {
    words.push_back(timed_head(Kind::enter, site, elapsed));
    return *this;
  }
  JournalBuilder& leave(Ticks elapsed) {
    words.push_back(timed_head(Kind::leave, 0, elapsed));
    return *this;
  }

  // The last few words stay in the ring.
  void write(const std::string& path) {
    header->written = words.size();
    header->flushed = words.size() - words.size() % 8;
    write_as_it_is(path);
  }
  void write_as_it_is(const std::string& path) const {
    const std::size_t flushed = words.size() - words.size() % 8;
    std::vector<Word> file(header_bytes / sizeof(Word));
    std::memcpy(file.data(), header.get(), sizeof(Header));
    file.insert(file.end(), words.begin() + static_cast<std::ptrdiff_t>(flushed), words.end());
    file.resize(header_bytes / sizeof(Word) + 8);
    std::ofstream out(path, std::ios::binary);
    const auto append = [&](const auto* items, std::size_t count) {
      out.write(reinterpret_cast<const char*>(items), static_cast<std::streamsize>(count * sizeof *items));
    };
    append(file.data(), file.size());

    constexpr std::size_t block_words = 40;
    for (std::size_t first = 0; first < flushed; first += block_words) {
      Token tokens[most_tokens_for(block_words)];
      LastEnters scratch;
      const BlockHead head = pack({&words[first], std::min(block_words, flushed - first)}, tokens, scratch);
      append(&head, 1);
      append(tokens, head.tokens);
    }
  }

  std::unique_ptr<Header> header = std::make_unique<Header>();
  std::vector<Word> words;
};

}  // namespace mpiwhy::formats::journal
