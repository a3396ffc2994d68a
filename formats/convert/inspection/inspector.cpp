#include "formats/convert/inspection/inspector.hpp"

#include <algorithm>
#include <cmath>

#include "formats/base/statistics.hpp"
#include "formats/convert/inspection/blas.hpp"
#include "formats/convert/inspection/builds.hpp"

namespace mpiwhy::formats::convert {
namespace {

// About half a minute of one thread. So a loop may change over a long run.
constexpr std::size_t observations_at_a_time = 4096;
// The application may still hold all of its own memory. These make some 50 MB together.
constexpr std::size_t most_accesses = 200'000, most_instructions = 300'000;

// An instrumented build that is optimized costs what its counters and checks take; an unoptimized one, all
// but the real work.
Waste waste_of_build(const Binary::Routine& routine, Function::Index at) {
  const Function& function = routine.function;
  if (routine.is_unoptimized || routine.instrumented == Waste::sanitizer) {
    if (follows_real_work(function, at)) return Waste::none;
    return routine.instrumented == Waste::none ? Waste::unoptimized : routine.instrumented;
  }
  const bool has_counted =
      routine.instrumented == Waste::coverage &&
      std::ranges::any_of(function.before(at), [&](Function::Index last) {
        return counts(function.code()[last]) ||
               (last + 2 < function.code().size() &&
                (counts(function.code()[last + 1]) || counts(function.code()[last + 2])));
      });
  return has_counted ? Waste::coverage : Waste::none;
}

}  // namespace

Binary& Inspector::binary_of(const UnwindTable& table) {
  return binaries_.try_emplace(&table, table).first->second;
}

// Null if it is not decoded.
Binary::Routine* Inspector::routine_at(const CodePosition& position) {
  if (!position.table) return nullptr;
  std::size_t decoded = 0;
  for (const auto& [table, binary] : binaries_) decoded += binary.decoded_instructions();
  return binary_of(*position.table)
      .routine_at(position.function, most_instructions - std::min(decoded, most_instructions));
}

// An instrumentation's routine may call a few of its own.
Waste Inspector::waste_on_stack() {
  const std::span<const CodePosition> frames = unwinder_.innermost();
  for (const CodePosition& frame : frames) {
    const Waste waste = frame.table ? binary_of(*frame.table).waste_of(frame.function) : Waste::none;
    if (is_of_build(waste)) return waste;
    if (waste == Waste::none || &frame != frames.data()) continue;
    if (reference_library_.empty() || waste == Waste::reference_matrices)
      reference_library_ = frame.table->file().path();
    return waste;
  }
  return Waste::none;
}

void Inspector::add_sample(std::span<const journal::Frame> frames) {
  ++samples_;
  callers_.assign(frames.begin() + (frames.empty() ? 0 : 1), frames.end());
}

bool Inspector::add_item(journal::Item item) {
  switch (item.kind()) {
    case journal::Kind::registers: add_registers(item); break;
    case journal::Kind::memory_rate: rates_.push_back(static_cast<double>(item.value())); break;
    case journal::Kind::subnormal_cost: subnormal_cost_ = item.body<journal::SubnormalCost>(); break;
    case journal::Kind::hardware_counts:
      counted_.push_back({static_cast<std::uint32_t>(item.value()), item.body<journal::HardwareCounts>()});
      break;
    default: return false;
  }
  return true;
}

void Inspector::add_property(std::string_view name, const std::string& value) {
  if (name == archive::property::core_cache_bytes) memory_.core_cache_bytes = std::atof(value.c_str());
  if (name == archive::property::cache_bytes) memory_.cache_bytes = std::atof(value.c_str());
}

void Inspector::add_registers(journal::Item item) {
  const auto sample = item.body<journal::RegisterSample>();
  const std::vector<std::uint64_t> changes = item.list<std::uint64_t>(sizeof sample, registers_.size());
  for (std::size_t number = 0, next = 0; number < registers_.size() && next < changes.size(); ++number) {
    if ((item.value() >> number & 1) != 0) registers_[number] = changes[next++];
  }
  const CodePosition position = unwinder_.position_of(sample.pc);
  Binary::Routine* routine = routine_at(position);
  const std::uint32_t function = position.table ? 1 + functions_[{position.table, position.function}] : 0;
  Pending pending;
  if (const auto index = routine ? routine->function.index_of(position.address) : std::nullopt)
    pending.spot = {function, *index};
  const bool decoded = routine && pending.spot.first != 0;
  const Function::Index at = pending.spot.second;
  if (decoded && sample.has_subnormals != 0)
    subnormals_[pending.spot].lost_shares[sample.monotonic_ns] =
        subnormal_share(sample, routine->function, at);
  if (sample.occasion == journal::Occasion::for_floats) return;

  Observation& seen = observations_.emplace_back(Observation{sample.monotonic_ns, sample.thread, function});
  seen.in_burst = sample.occasion == journal::Occasion::in_burst;
  seen.is_decoded = decoded;
  if (decoded) {
    seen.accesses = routine->function.accesses(at, registers_);
    seen.instruction = at;
    seen.is_in_loop = routine->function.is_in_loop(at);
  }
  accesses_ += seen.accesses.size();
  if (!seen.in_burst && samples_ > 0) {
    seen.context = contexts_[{seen.function, callers_}];
    pending.sample = samples_ - 1;
    pending.waste = waste_on_stack();
    if (decoded && pending.waste == Waste::none) pending.waste = waste_of_build(*routine, at);
  }
  pending_.push_back(pending);
  bound_memory();
}

// Decoded code is forgotten only now and then, or large functions would push each other out at each sample.
void Inspector::bound_memory() {
  if (observations_.size() >= observations_at_a_time || accesses_ > most_accesses) judge();
  if (++observed_ % observations_at_a_time != 0) return;
  std::size_t held = 0;
  for (const auto& [table, binary] : binaries_) held += binary.held_instructions();
  if (2 * held <= most_instructions) return;
  for (auto& [table, binary] : binaries_) binary.forget_routines();
}

// Of the time at an instruction that computes with them, the part that normal numbers would not need.
double Inspector::subnormal_share(const journal::RegisterSample& sample, const Function& function,
                                  Function::Index at) const {
  using Arithmetic = Instruction::Arithmetic;
  const auto& [first_double, any_double, first_float, any_float] = sample.subnormals;
  std::vector<Function::Index> around = function.before(at);
  around.push_back(at);
  for (const Function::Index index : around) {
    const Instruction& one = function.code()[index];
    const unsigned holding = one.is_double ? (one.is_packed ? any_double : first_double)
                                           : (one.is_packed ? any_float : first_float);
    // The instruction at the sample has not run, so the place for its result holds something older.
    const unsigned used = one.operands | (index == at ? 0 : one.results);
    if (one.arithmetic < Arithmetic::multiply || (used & holding) == 0) continue;
    const auto [normal, subnormal] =
        one.arithmetic == Arithmetic::multiply
            ? std::pair(subnormal_cost_.multiply_ns, subnormal_cost_.subnormal_multiply_ns)
            : std::pair(subnormal_cost_.divide_ns, subnormal_cost_.subnormal_divide_ns);
    // So short a timing can be a fifth off.
    if (4 * subnormal > 5 * normal) return 1 - static_cast<double>(normal) / static_cast<double>(subnormal);
  }
  return 0;
}

// By the nearest look at the vector registers there. A sample is lost whole or not at all, so shares add up.
bool Inspector::is_lost_to_subnormals(Spot spot, std::int64_t ns) {
  const auto found = subnormals_.find(spot);
  if (found == subnormals_.end()) return false;
  auto& [shares, owed] = found->second;
  auto nearest = shares.lower_bound(ns);
  if (nearest == shares.end() ||
      (nearest != shares.begin() && ns - std::prev(nearest)->first < nearest->first - ns))
    --nearest;
  owed += nearest->second;
  if (owed < 1) return false;
  --owed;
  return true;
}

void Inspector::judge() {
  if (!rates_.empty()) all_rates_.push_back(memory_.bytes_per_second = median(rates_));
  std::vector<Inspection> found = find_limits(observations_, counted_, memory_);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto& [sample, spot, waste] = pending_[i];
    if (!sample) continue;
    found[i].waste = is_lost_to_subnormals(spot, observations_[i].ns) ? Waste::subnormals : waste;
    take_(*sample, found[i]);
  }
  contexts_ = {};
  accesses_ = 0;
  observations_.clear();
  pending_.clear();
  counted_.clear();
  rates_.clear();
  subnormals_.clear();
}

journal::Properties Inspector::finish() {
  judge();
  journal::Properties properties;
  if (!all_rates_.empty())
    properties.emplace_back(archive::property::memory_bytes_per_second,
                            std::to_string(std::llround(median(all_rates_))));
  if (const std::string tuned = tuned_blas_for(reference_library_); !tuned.empty())
    properties.emplace_back(archive::property::tuned_blas, tuned);
  return properties;
}

}  // namespace mpiwhy::formats::convert
