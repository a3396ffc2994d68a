#pragma once

// What a long journal knows of all its calls, kept or not. The digest sees every word that leaves the ring.
// It sums the calls by site, and rewrites them so that any stretch of them can be understood alone:
//
// - A message's tag becomes its number on its channel, and a collective is told its number on its
//   communicator. Both ends count alike, so they find each other after any gap.
// - Starting a persistent message becomes an ordinary request.
// - What later calls need of a stretch, such as its sites and communicators, is also set apart.

#include <span>
#include <vector>

#include "formats/journal/flat_table.hpp"
#include "formats/journal/item.hpp"

namespace mpiwhy::formats::journal {

struct SiteTotal {
  std::uint64_t calls;
  Ticks ticks;
  std::uint64_t sent;
  std::uint64_t received;

  void operator+=(const SiteTotal& more) {
    *this = {calls + more.calls, ticks + more.ticks, sent + more.sent, received + more.received};
  }
};

// A call takes this much more in the archive than in the ring.
inline constexpr std::uint64_t growth_per_call = 20;

// The scheduler's counts before a stretch, without which its first sample would mean nothing.
struct EarlierSample {
  Ticks time;  // 0 if there was none
  Word head;
  // Stored pages have room for these fields alone. Later ones are missing from such a sample.
  std::array<std::uint64_t, archive::children_cpu_ns + 1> values;
};

// Whole calls, with the gap before each.
struct Stretch {
  Ticks begin = 0, end = 0;
  EarlierSample sample{};
  std::span<const Word> words, definitions;
  bool begins_with_pause = false;
};

class Digest {
 public:
  // Each stretch takes at most `most_bytes` in the archive, unless one call does. They are valid until the
  // next use. An open call is held back, unless these are the last words. Any words are safe.
  std::vector<Stretch> add(std::span<const Word> words, std::uint64_t most_bytes, bool are_last = false);

  const std::vector<SiteTotal>& totals() const { return totals_; }  // by site

  void save(std::vector<Word>& to) const;
  // False if they are not what save() gave.
  bool load(std::span<const Word> words);

 private:
  enum class Scope : std::uint8_t { send, receive, communicator, window, file, request };

  // A receive, or a persistent request.
  struct Request {
    Route route;
    std::uint64_t sent, received;
    std::uint32_t site;
    Kind kind;  // none once it has ended
    std::uint8_t persistent, numbered, unused;
  };

  static std::size_t unit_at(std::span<const Word> words);
  void take_unit(std::span<const Word> unit);
  void take_item(const Word* item);
  void take_detail(const Word* item);
  void take_message(const Word* item);
  void take_request(const Word* item);
  void take_start(const Word* item);
  void take_completion(const Word* item);
  void take_handle(const Word* item);
  void take_folded(std::uint64_t site, const SiteTotal& total, Ticks time);
  void end_call(Word head);

  std::uint64_t channel_of(Scope scope, const Route& route) const;
  std::int32_t number_message(Scope scope, const Route& route);
  void number_collective(Scope scope, Handle handle);
  Route posted(Request& request);
  SiteTotal& total_of(std::uint32_t site);
  Word* copy(const Word* item);
  void define(const Word* item);
  template <class Body>
  void put(Kind kind, std::uint64_t value, const Body& body);

  // What is saved.
  Ticks time_ = 0;
  EarlierSample sample_{};
  std::uint64_t communicators_made_ = 0;
  std::vector<SiteTotal> totals_;
  std::vector<Word> held_back_;
  FlatTable<std::uint64_t> counts_;
  FlatTable<std::uint64_t> owners_;  // of a communicator, window or file: which communicator it is, or is on
  FlatTable<Request> requests_;

  std::vector<Word> words_, definitions_;
  Word* next_ = nullptr;  // in words_

  // Of the current unit.
  const Word *unit_end_ = nullptr, *operation_ = nullptr;
  std::uint32_t site_ = hidden_site;
  std::uint64_t calls_ = 0;
  Ticks entered_ = 0;
  bool failed_ = false, takes_message_ = false, defines_ = false, sampled_ = false, pauses_ = false;
};

}  // namespace mpiwhy::formats::journal
