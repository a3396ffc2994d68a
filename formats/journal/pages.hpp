#pragma once

// A long journal has a fixed size. After its header and ring come two ledgers, which take turns to hold the
// digest; the definitions of all stretches; and slots, each with a page of the timeline. A page that is
// missing or damaged is a gap, so a kill in the middle of a flush loses no totals.
//
// A thinned journal has the same after its stream. Its digest has seen the stream too.

#include <functional>

#include "formats/journal/digest.hpp"

namespace mpiwhy::formats::journal {

// All in bytes.
struct LongLayout {
  LongLayout(std::uint64_t offset, std::uint64_t room);
  explicit LongLayout(const Header& header);

  std::uint64_t ledger_bytes, definitions_bytes, slot_bytes, slots;
  std::uint64_t first_ledger, definitions, first_slot;  // offsets
};

// What a thread's journal may take of a rank's --keep. The rest is for the samples of the code.
std::uint64_t share_of_keep(std::uint64_t keep, std::uint32_t thread);
constexpr std::uint64_t samples_share_of(std::uint64_t size) { return size / 4; }

struct LedgerHead {
  std::uint64_t check;    // of all that follows
  std::uint64_t flushed;  // the header's, once this ledger counts
  std::uint64_t stretches;
  std::uint64_t definitions_words;  // for each stretch that has any: its number, their length, the words
  std::uint64_t words;
};

struct PageHead {
  std::uint64_t check;
  std::uint64_t stretch;
  std::uint32_t part, parts;  // a huge call takes several pages
  std::uint64_t words;
  Ticks begin, end;
  EarlierSample sample;
};

std::uint64_t check_of(std::span<const Word> words);

// Which stretches stay. Ranks cannot ask each other, so all prefer those that come soonest after the same
// moments of the wall clock: the multiples of a period, which doubles as the run grows.
class PageWriter {
 public:
  using Write = std::function<bool(std::span<const Word>, std::uint64_t offset)>;

  PageWriter(const LongLayout& layout, const ClockReading& first, Digest so_far = {})
      : layout_(layout), first_(first), digest_(std::move(so_far)) {}

  // `words` end at the position `flushed`.
  bool add(std::span<const Word> words, std::uint64_t flushed, const ClockReading& now, const Write& write);
  // Whether definitions or counts are about to outgrow their room.
  bool is_nearly_full() const;
  const std::vector<SiteTotal>& totals() const { return digest_.totals(); }

 private:
  struct Slot {
    std::uint64_t stretch;
    std::int64_t begin_ns, end_ns;
    std::int64_t lateness = 0;  // the latest goes first
  };

  std::int64_t lateness_of(const Slot& slot) const;
  void join_to_previous(const Slot& slot);
  bool store(const Stretch& stretch, const Slot& slot, const Write& write);

  LongLayout layout_;
  ClockReading first_;
  Digest digest_;
  std::vector<Slot> slots_;
  std::vector<Word> buffer_;
  std::int64_t period_ns_ = 1;
  std::uint64_t stretches_ = 0, definitions_words_ = 0, ledgers_ = 0, ledger_words_ = 0;
};

// A long journal's words as if it had been paused in its gaps.
struct KeptWords {
  std::vector<Word> words;
  std::vector<SiteTotal> totals;
  bool damaged = false;
};

// `read` fills the words from an offset as far as the file goes. `ring` is what had not been flushed.
using Read = std::function<std::vector<Word>(std::uint64_t words, std::uint64_t offset)>;
// The ledger that goes with the header, its head included; else the latest sound one, if there is one.
std::vector<Word> read_ledger(const Header& header, const Read& read);
KeptWords read_pages(const Header& header, std::span<const Word> ledger, std::span<const Word> ring,
                     const Read& read);

}  // namespace mpiwhy::formats::journal
