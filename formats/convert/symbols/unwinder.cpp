#include "formats/convert/symbols/unwinder.hpp"

#include "formats/journal/gpu_runtimes.hpp"

namespace mpiwhy::formats::convert {

void Unwinder::add_mapping(const journal::Mapping& mapping, const std::string& path) {
  for (auto old = code_.upper_bound(mapping.begin);
       old != code_.end() && old->second.mapping.begin < mapping.end;) {
    old = code_.erase(old);
    steps_.clear();
  }
  code_[mapping.end] = {mapping, path};
  if (mapping.file.file_bytes > 0) paths_.module({path, mapping.file});
}

const Unwinder::Step* Unwinder::step_at(std::uint64_t address) {
  if (const auto known = steps_.find(address); known != steps_.end()) return &known->second;
  const auto code = code_.upper_bound(address);
  if (code == code_.end() || address < code->second.mapping.begin) return nullptr;
  const auto& [mapping, path] = code->second;
  if (!path.starts_with('/')) {
    const std::string name = path.empty() ? "[generated code]" : path;
    return &(steps_[address] = {paths_.frame_for({.caller = name, .library = name}), by_frame_pointer()});
  }
  const journal::Module module{path, mapping.file};
  const UnwindTable& table = tables_.try_emplace(path, module).first->second;
  const Unwinding unwinding = table.at(address - mapping.begin + mapping.file_offset);
  // As if it were a return address, which is just past its call.
  const std::uint64_t offset =
      unwinding.has_line ? unwinding.instruction + 1 : unwinding.function | whole_function;
  return &(steps_[address] = {{paths_.module(module), offset},
                              unwinding,
                              journal::ends_call_paths(path),
                              &table,
                              journal::is_gpu_runtime(path),
                              journal::is_recorder(path)});
}

CodePosition Unwinder::position_of(std::uint64_t address) {
  const Step* step = step_at(address);
  return step ? step->position() : CodePosition{};
}

// A path for each instruction would make the definitions grow with the samples. The first that are seen in a
// function are likely its hottest, and later ones count for the nearest of those.
journal::Frame Unwinder::innermost_frame(const Step& step) {
  constexpr std::size_t most_in_a_function = 24;
  if (!step.unwinding.has_line) return step.frame;
  std::set<std::uint64_t>& kept = instructions_[{step.frame.module, step.unwinding.function}];
  const std::uint64_t offset = step.frame.offset;
  if (kept.size() < most_in_a_function) kept.insert(offset);
  auto nearest = kept.lower_bound(offset);
  if (nearest == kept.end() || (nearest != kept.begin() && offset - *std::prev(nearest) < *nearest - offset))
    --nearest;
  return {step.frame.module, *nearest};
}

// The function by which `outer` entered a GPU's runtime, if `inner` is not that one.
std::optional<journal::Frame> Unwinder::lost_entry(const Step& inner, const Step& outer) {
  if (!inner.in_gpu_runtime || !outer.table || outer.table == inner.table) return std::nullopt;
  const auto calls_in = [&](const Step& step) -> RuntimeCalls& {
    return runtime_calls_.try_emplace(step.table, *step.table).first->second;
  };
  const std::string_view name = calls_in(outer).callee_before(outer.unwinding.instruction + 1);
  if (name.empty() || calls_in(inner).defines(name, inner.unwinding.function)) return std::nullopt;
  return paths_.frame_for({.caller = std::string(name), .library = inner.table->file().path()});
}

void Unwinder::unwind(const journal::Stack& stack, std::span<const journal::Word> changed_slots,
                      std::vector<journal::Frame>& frames) {
  constexpr std::size_t most_frames = 100, most_innermost = 3;
  innermost_.clear();
  is_in_recorder_.reset();
  journal::Registers now = stack.registers;
  for (const journal::Word slot : changed_slots)
    slots_[now.sp + (slot >> journal::address_bits) * sizeof slot] = journal::address_in(slot);
  std::uint64_t callers_sp = 0;
  // 0 for what is not known.
  const auto follow = [&](const RegisterRule& rule) -> std::uint64_t {
    const std::uint64_t base =
        std::array{std::uint64_t{0}, now.sp, now.fp, now.lr, callers_sp}[static_cast<int>(rule.base)];
    const std::uint64_t value = base == 0 ? 0 : base + rule.offset;
    if (!rule.is_stored) return value;
    const auto slot = slots_.find(value);
    return slot != slots_.end() && (value - stack.registers.sp) / sizeof(journal::Word) < stack.words_seen
               ? slot->second
               : 0;
  };

  const std::size_t first = frames.size();
  std::vector<bool> in_c_library;
  const Step* inner = nullptr;
  // A return address may be past the end of its function.
  for (const Step* step = step_at(now.pc); step && frames.size() < most_frames; step = step_at(now.pc - 1)) {
    if (const auto entry = inner ? lost_entry(*inner, *step) : std::nullopt) {
      frames.push_back(*entry);
      in_c_library.push_back(false);
    }
    inner = step;
    if (!is_in_recorder_ && !step->in_c_library) is_in_recorder_ = step->in_recorder;
    frames.push_back(in_c_library.empty() ? innermost_frame(*step) : step->frame);
    if (innermost_.size() < most_innermost) innermost_.push_back(step->position());
    in_c_library.push_back(step->in_c_library);
    callers_sp = follow(step->unwinding.frame);
    if (callers_sp < now.sp) break;
    now = {journal::address_in(follow(step->unwinding.return_address)), callers_sp,
           follow(step->unwinding.fp)};
  }
  if (frames.size() == first) frames.push_back(paths_.frame_for({.caller = "[unknown code]"}));

  // Every thread starts in the C library, the main one with _start before that.
  std::size_t kept = in_c_library.size();
  if (kept > 3 && in_c_library[kept - 2] && in_c_library[kept - 3]) --kept;
  while (kept > 0 && in_c_library[kept - 1]) --kept;
  if (kept > 0) frames.resize(first + kept);
}

}  // namespace mpiwhy::formats::convert
