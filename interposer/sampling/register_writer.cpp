#include "interposer/sampling/register_writer.hpp"

#include <utility>

#include "interposer/sampling/subnormals.hpp"

namespace mpiwhy::interposer {
namespace {

// An address or an index, which may be negative; and not four or more letters.
bool is_harmless_register(std::uint64_t value, const void* heap) {
  static constexpr std::uint64_t user_space = std::uint64_t{1} << 47;
  if (value >= user_space) return -value < user_space;
  // The heap's and the libraries' addresses may spell letters by chance.
  constexpr int region_bits = 36;
  for (const void* known : {heap, static_cast<const void*>(&user_space)}) {
    const std::uint64_t region = reinterpret_cast<std::uint64_t>(known) >> region_bits;
    if (region > 1 && region + 1 - (value >> region_bits) <= 2) return true;
  }
  int letters = 0;
  for (; value != 0; value >>= 8, ++letters) {
    if ((value & 0xff) < ' ' || (value & 0xff) > '~') return true;
  }
  return letters < 4;
}

}  // namespace

void RegisterWriter::write(const Snapshot& snapshot, std::uint32_t thread) {
  if (snapshot.doing != formats::archive::Doing::running) return;
  if (snapshot.subnormals && !std::exchange(has_timed_subnormals_, true))
    ring_.put(journal::Kind::subnormal_cost, 0, time_subnormals());
  journal::GeneralRegisters changes;
  std::size_t count = 0;
  std::uint64_t changed = 0;
  for (std::size_t number = 0; number < changes.size() && snapshot.occasion != journal::Occasion::for_floats;
       ++number) {
    const std::uint64_t raw = snapshot.general[number];
    const std::uint64_t value = is_harmless_register(raw, heap_) ? raw : journal::withheld_register;
    if (std::exchange(written_[number], value) == value) continue;
    changed |= std::uint64_t{1} << number;
    changes[count++] = value;
  }
  const journal::RegisterSample sample{snapshot.monotonic_ns,
                                       snapshot.registers.pc,
                                       snapshot.subnormals.value_or(journal::Subnormals{}),
                                       thread,
                                       snapshot.occasion,
                                       snapshot.subnormals.has_value()};
  ring_.put_parts(journal::Kind::registers, changed, {bytes_of(&sample), bytes_of(changes.data(), count)});
}

}  // namespace mpiwhy::interposer
