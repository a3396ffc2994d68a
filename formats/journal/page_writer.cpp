#include <bit>
#include <cerrno>

#include "formats/journal/pages.hpp"

namespace mpiwhy::formats::journal {
namespace {

// A run has this many windows, or down to half as many. More would leave each with too few steps.
constexpr std::int64_t most_windows = 48;
// The part of the slots that the start keeps, and the end too.
constexpr std::uint64_t at_either_end = 16;

template <class Head>
void seal(std::vector<Word>& buffer, const Head& head) {
  std::memcpy(buffer.data(), &head, sizeof head);
  buffer[0] = check_of(std::span(buffer).subspan(1));
}

}  // namespace

LongLayout::LongLayout(const Header& header)
    : LongLayout(header.is_thinned() ? header.stream_end : header.stream_begin(),
                 header.is_thinned() ? header.pages_bytes
                                     : header.keep - std::min(header.keep, header.stream_begin())) {}

LongLayout::LongLayout(std::uint64_t offset, std::uint64_t room) : first_ledger(offset) {
  constexpr std::uint64_t usual_slots = 256, most_slots = 1024, least_slot = 4096, largest_slot = 256 << 10;
  const auto whole_words = [](std::uint64_t bytes) { return bytes / sizeof(Word) * sizeof(Word); };
  room = std::min(room, most_slots * largest_slot);
  constexpr std::uint64_t usual_ledger = 96 << 10;  // a further thread may have as many channels as the first
  ledger_bytes = whole_words(std::max(room / 20, std::min(room / 6, usual_ledger)));
  definitions_bytes = whole_words(room / 4);
  const std::uint64_t rest = room - 2 * ledger_bytes - definitions_bytes;
  slot_bytes = whole_words(std::clamp(rest / usual_slots, least_slot, largest_slot));
  slots = rest / slot_bytes;
  definitions = first_ledger + 2 * ledger_bytes;
  first_slot = definitions + definitions_bytes;
}

// The further threads' shares add up to an eighth, until they reach the least that is of any use.
std::uint64_t share_of_keep(std::uint64_t keep, std::uint32_t thread) {
  constexpr std::uint64_t least = 768 << 10;
  return thread == 0 ? keep / 8 * 5 : std::max(keep / 8 / thread / (thread + 1), least);
}

std::uint64_t check_of(std::span<const Word> words) {
  std::uint64_t sum = 1, sum_of_sums = 0;
  for (const Word word : words) sum_of_sums += sum += word;
  return mix(sum, sum_of_sums);
}

bool PageWriter::add(std::span<const Word> words, std::uint64_t flushed, const ClockReading& now,
                     const Write& write) {
  const std::vector<Stretch> stretches = digest_.add(words, layout_.slot_bytes - sizeof(PageHead));
  const std::int64_t age_ns = std::max<std::int64_t>(now.monotonic_ns - first_.monotonic_ns, 1);
  const double ns_per_tick =
      static_cast<double>(age_ns) / static_cast<double>(std::max<Ticks>(now.ticks - first_.ticks, 1));
  const auto wall_ns = [&](Ticks time) {
    return now.realtime_ns - static_cast<std::int64_t>(
                                 static_cast<double>(now.ticks - std::min(time, now.ticks)) * ns_per_tick);
  };
  std::uint64_t number = stretches_;
  stretches_ += stretches.size();
  period_ns_ = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(age_ns / most_windows));
  for (Slot& slot : slots_) slot.lateness = lateness_of(slot);

  std::vector<Word> definitions;
  for (const Stretch& stretch : stretches) {
    Slot slot{number++, wall_ns(stretch.begin), wall_ns(stretch.end)};
    slot.lateness = lateness_of(slot);
    if (stretch.begins_with_pause) join_to_previous(slot);
    if (!store(stretch, slot, write)) return false;
    if (stretch.definitions.empty()) continue;
    definitions.insert(definitions.end(), {slot.stretch, stretch.definitions.size()});
    definitions.insert(definitions.end(), stretch.definitions.begin(), stretch.definitions.end());
  }
  const std::uint64_t offset = layout_.definitions + definitions_words_ * sizeof(Word);
  definitions_words_ += definitions.size();
  buffer_.resize(sizeof(LedgerHead) / sizeof(Word));
  digest_.save(buffer_);
  ledger_words_ = buffer_.size();
  seal(buffer_, LedgerHead{0, flushed, stretches_, definitions_words_, ledger_words_});
  errno = EFBIG;
  return definitions_words_ * sizeof(Word) <= layout_.definitions_bytes &&
         ledger_words_ * sizeof(Word) <= layout_.ledger_bytes && write(definitions, offset) &&
         write(buffer_, layout_.first_ledger + ledgers_++ % 2 * layout_.ledger_bytes);
}

bool PageWriter::is_nearly_full() const {
  return definitions_words_ * sizeof(Word) > layout_.definitions_bytes / 8 * 7 ||
         ledger_words_ * sizeof(Word) > layout_.ledger_bytes / 8 * 7;
}

std::int64_t PageWriter::lateness_of(const Slot& slot) const {
  const std::uint64_t ends = std::max<std::uint64_t>(layout_.slots / at_either_end, 2);
  if (slot.stretch < ends || slot.stretch + ends >= stretches_) return -1;
  return (slot.begin_ns ^ slot.end_ns) >= period_ns_ ? 0 : slot.begin_ns & (period_ns_ - 1);
}

// Only the call before it tells a pause from a gap, so that must stay as long as the pause does.
void PageWriter::join_to_previous(const Slot& slot) {
  for (Slot& previous : slots_) {
    if (previous.stretch + 1 != slot.stretch) continue;
    previous.end_ns = slot.end_ns;
    previous.lateness = lateness_of(previous);
  }
}

bool PageWriter::store(const Stretch& stretch, const Slot& slot, const Write& write) {
  const std::size_t room = (layout_.slot_bytes - sizeof(PageHead)) / sizeof(Word);
  const auto parts =
      static_cast<std::uint32_t>(std::max<std::size_t>((stretch.words.size() + room - 1) / room, 1));
  for (std::uint32_t part = 0; part < parts; ++part) {
    auto place = std::ranges::max_element(slots_, {}, &Slot::lateness);
    if (slots_.size() < layout_.slots)
      place = slots_.insert(slots_.end(), slot);
    else if (place == slots_.end() || place->lateness <= slot.lateness)
      return true;
    *place = slot;
    const auto words = stretch.words.subspan(part * room, std::min(room, stretch.words.size() - part * room));
    buffer_.resize(sizeof(PageHead) / sizeof(Word));
    buffer_.insert(buffer_.end(), words.begin(), words.end());
    seal(buffer_,
         PageHead{0, slot.stretch, part, parts, words.size(), stretch.begin, stretch.end, stretch.sample});
    if (!write(buffer_, layout_.first_slot + (place - slots_.begin()) * layout_.slot_bytes)) return false;
  }
  return true;
}

}  // namespace mpiwhy::formats::journal
