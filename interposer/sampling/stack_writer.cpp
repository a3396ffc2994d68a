#include "interposer/sampling/stack_writer.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <bit>

#include "formats/journal/gpu_runtimes.hpp"
#include "formats/journal/hash.hpp"
#include "interposer/sampling/loaded_code.hpp"

namespace mpiwhy::interposer {

void StackWriter::read_mappings() {
  constexpr std::int64_t one_in = 500;  // of the time, for a process with very many mappings
  const std::int64_t began_ns = read_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  mappings_are_fresh_ = true;
  unloads_seen_ = LoadedCode::unloads();
  CodeMappings mappings = read_code_mappings();
  may_be_code_.reset();
  for (const CodeMapping& code : mappings) {
    for (journal::Word at = code.begin - code.begin % bytes_of_bit; at < code.end; at += bytes_of_bit)
      may_be_code_.set(bit_of(at));
    if (const CodeMapping* known = mapping_around(mappings_, code.begin); known && *known == code) continue;
    has_gpu_runtime_ = has_gpu_runtime_ || journal::is_gpu_runtime(code.path);
    journal::Mapping mapping{code.begin, code.end, code.file_offset};
    if (struct stat status{}; code.path.starts_with('/') && stat(code.path.c_str(), &status) == 0)
      mapping.file = {static_cast<std::uint64_t>(status.st_size), status.st_mtime};
    ring_.put_parts(journal::Kind::mapping, 0, {bytes_of(&mapping), code.path});
  }
  mappings_ = std::move(mappings);
  next_look_ns_ = latest_.monotonic_ns + one_in * (read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began_ns);
}

void StackWriter::note_time() {
  earlier_ = latest_;
  for (int tries = 0; tries < 3; ++tries) {  // this thread may lose its CPU between the readings
    latest_ = {Clock::now(), kernel_monotonic_ns()};
    if (Clock::now() - latest_.ticks < Clock::from_microseconds(10)) break;
  }
  mappings_are_fresh_ = false;
}

void StackWriter::look_for_new_code() {
  if (latest_.monotonic_ns >= next_look_ns_) read_mappings();
}

Ticks StackWriter::ticks_at(std::int64_t monotonic_ns) const {
  const double rate =
      static_cast<double>(latest_.ticks - earlier_.ticks) /
      static_cast<double>(std::max<std::int64_t>(latest_.monotonic_ns - earlier_.monotonic_ns, 1));
  return latest_.ticks +
         static_cast<std::int64_t>(static_cast<double>(monotonic_ns - latest_.monotonic_ns) * rate);
}

bool StackWriter::is_in_gpu_runtime(const Snapshot& snapshot) const {
  if (!has_gpu_runtime_) return false;
  const auto says_nothing = [](const CodeMapping* code) {
    return !code || journal::ends_call_paths(code->path) ||
           code->path.find("/libpthread") != std::string::npos || code->path == "[vdso]";
  };
  const CodeMapping* code = mapping_around(mappings_, snapshot.registers.pc);
  for (std::size_t slot = 0; says_nothing(code) && slot < snapshot.stack.size(); ++slot)
    code = mapping_around(mappings_, journal::address_in(snapshot.stack[slot]));
  return code && journal::is_gpu_runtime(code->path);
}

void StackWriter::write(const Snapshot& snapshot, std::uint32_t thread) {
  constexpr journal::Word largest_frame = 1 << 20;
  const auto& [pc, sp, fp, lr] = snapshot.registers;
  if (!mappings_are_fresh_ && (unloads_seen_ != LoadedCode::unloads() || !is_code(pc))) read_mappings();
  changes_.clear();
  for (std::size_t index = 0; index < snapshot.stack.size(); ++index) {
#ifdef __aarch64__
    const journal::Word value = journal::address_in(snapshot.stack[index]);  // a return address may be signed
#else
    const journal::Word value = snapshot.stack[index];
#endif
    const journal::Word address = sp + index * sizeof value;
    if (value - address >= largest_frame && !is_code(value)) continue;
    Slot& known = slots_written_[journal::home_place(address, std::countr_zero(slots_written_.size()))];
    if (known.address == address && known.value == value) continue;
    known = {address, value};
    changes_.push_back(journal::stack_slot(index, journal::address_in(value)));
  }
  // Code without frame pointers keeps its data in these registers.
  const journal::Registers registers{pc, sp, fp - sp < largest_frame ? fp : 0,
                                     is_code(journal::address_in(lr)) ? lr : 0};
  const journal::Stack stack{ticks_at(snapshot.monotonic_ns), static_cast<std::uint64_t>(snapshot.lasted_ns),
                             thread, static_cast<std::uint32_t>(snapshot.stack.size()), registers};
  ring_.put_parts(journal::Kind::stack, static_cast<std::uint64_t>(snapshot.doing),
                  {bytes_of(&stack), bytes_of(changes_.data(), changes_.size())});
}

}  // namespace mpiwhy::interposer
