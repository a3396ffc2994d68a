#include "analyzer/places/locator.hpp"

#include "formats/archive/names.hpp"

namespace mpiwhy {
namespace {

// For the layers of a generic wrapper. More would make a place of every path through a recursion.
constexpr std::size_t deepest_wrapper = 3;

// The value with most seconds, and its share of them.
template <typename Group, typename Value>
auto heaviest(const Group& group, const Value& value_of) {
  std::map<std::remove_cvref_t<decltype(value_of(*group[0]))>, double> sums;
  double total = 0;
  for (const auto* stack : group) {
    sums[value_of(*stack)] += stack->seconds;
    total += stack->seconds;
  }
  const auto most = std::ranges::max_element(sums, {}, [](const auto& entry) { return entry.second; });
  return std::pair(most->first, total > 0 ? most->second / total : 1);
}

}  // namespace

Locator::Key Locator::key_of(const StackTime& stack) {
  const Role role = stack.how == Spending::unsampled ? Role::before_call
                    : stack.function                 ? Role::call
                                                     : Role::sample;
  return {stack.path, stack.caller, stack.function, role};
}

// Without debug information, a call has its address for a file, and a sample has none.
const Place& Locator::own_frame(const Stack& stack, std::size_t depth) {
  const std::uint32_t place = depth < stack.reading.own.size() ? stack.reading.own[depth] : 0;
  const auto [entry, is_new] = own_frames_.try_emplace(place, job_.paths.places[place]);
  Place& frame = entry->second;
  if (!is_new) return frame;
  if (frame.file.find("+0x") != std::string::npos) frame.file.clear();
  frame.caller = plain_name(frame.caller);
  return frame;
}

// A line that takes most of the run, and under which installed code talks to other ranks, only starts the
// application.
void Locator::read_stacks(std::span<const StackTime> length) {
  StackReader reader(job_);
  bool communicates = false;
  for (auto& [key, stack] : stacks_) {
    stack.reading = reader.read(std::get<0>(key), std::get<1>(key));
    communicates =
        communicates || (std::get<Role>(key) == Role::call && stack.reading.line_over_package != 0);
  }
  std::map<std::uint32_t, Time> by_line;
  Time total{};
  for (const StackTime& stack : length) {
    by_line[reading_of(stack).line_over_package] += stack.time;
    total += stack.time;
  }
  for (const auto& [line, time] : by_line) {
    if (line == 0 || 2 * time <= total || !communicates) continue;
    reader.descend_from(line);
    for (auto& [key, stack] : stacks_) {
      if (stack.reading.line_over_package == line)
        stack.reading = reader.read(std::get<0>(key), std::get<1>(key));
    }
  }
}

void Locator::name_entry(const Key& key, Stack& stack) const {
  const auto& [path, caller, function, role] = key;
  const Place& frame = job_.paths.places[stack.reading.entry];
  if (role == Role::before_call) {
    stack.before = function ? job_.functions[*function] : "the end";
  } else if (function && (frame.is_nameless() || job_.known[stack.reading.entry].kind == CodeKind::mpi)) {
    stack.entry = job_.functions[*function];
    stack.library = "MPI";
  } else if (stack.reading.entry != 0) {
    const CodeShare share = share_of(frame, job_.known[stack.reading.entry].kind, 0);
    const std::string_view package = python_package_of(frame);
    stack.library = package.empty() ? share.library : package;
    const bool imports = stack.reading.activity && stack.reading.activity->first == Activity::importing;
    stack.entry = imports ? "import" : frame.is_nameless() ? stack.library : plain_name(share.name);
  }
}

Locator::Locator(const Job& job, std::span<const std::span<const StackTime>> lists,
                 std::span<const StackTime> inside)
    : job_(job) {
  for (const StackTime& stack : inside) stacks_[key_of(stack)];
  for (const std::span<const StackTime> list : lists) {
    for (const StackTime& stack : list) {
      Stack& own = stacks_[key_of(stack)];
      own.seconds += seconds(stack.time);
      own.has_place = true;
    }
  }
  read_stacks(lists[0]);
  std::map<Place, Group> lines;
  for (auto& [key, stack] : stacks_) {
    name_entry(key, stack);
    lines[own_frame(stack, 0)].push_back(&stack);
  }
  std::map<std::string, Group> functions;
  std::uint32_t number = 0;
  for (auto& [frame, line] : lines) {
    for (Stack* stack : line) stack->line = number;
    ++number;
    std::erase_if(line, [](const Stack* stack) { return !stack->has_place; });
    if (!line.empty()) add_line(std::move(line), functions);
  }
  for (const auto& [name, group] : functions) add_place(group, 0);
}

// One line of a script calls much, and the interpreter works in between, so it is not divided.
void Locator::add_line(Group line, std::map<std::string, Group>& functions) {
  const Place& frame = own_frame(*line[0], 0);
  const bool is_script = frame.library == formats::archive::script_library;
  const bool is_one_call =
      is_script && !heaviest(line, [](const Stack& stack) { return stack.entry.empty(); }).first;
  std::map<std::pair<std::string, std::string>, Group> calls;
  for (Stack* stack : line) {
    // A sine is a part of the formula around it.
    const bool is_formula =
        stack->reading.activity && stack->reading.activity->first == Activity::math_functions;
    if (!stack->before.empty() || (is_script ? is_one_call : !stack->entry.empty() && !is_formula))
      calls[{is_script ? "" : stack->entry, stack->before}].push_back(stack);
    else
      functions[frame.caller + '\n' + frame.file + '\n' + frame.library].push_back(stack);
  }
  for (const auto& [name, group] : calls) add_calls(group);
}

// Where several functions make the call through this one, each of them is a place.
void Locator::add_calls(const Group& calls) {
  for (std::size_t depth = 1; depth <= deepest_wrapper; ++depth) {
    std::set<std::string> callers;
    std::map<Place, Group> by_line;
    for (Stack* stack : calls) {
      const Place& frame = own_frame(*stack, depth);
      if (!frame.is_nameless() && frame.caller != own_frame(*stack, 0).caller) callers.insert(frame.caller);
      by_line[frame].push_back(stack);
    }
    if (callers.size() < 2) continue;
    for (const auto& [frame, group] : by_line) add_place(group, frame.caller.empty() ? 0 : depth);
    return;
  }
  add_place(calls, 0);
}

void Locator::add_place(const Group& group, std::size_t depth) {
  const auto frame_at = [&](std::size_t at) {
    return heaviest(group, [&](const Stack& stack) -> const Place& { return own_frame(stack, at); }).first;
  };
  CodePlace place{
      .caller = frame_at(depth), .through = depth > 0 ? frame_at(0) : Place{}, .before = group[0]->before};
  // Not a frame of the same function, as its parallel regions and its recursion are.
  place.from =
      heaviest(group, [&](const Stack& stack) -> const Place& {
        std::size_t at = depth + 1;
        while (at < stack.reading.own.size() &&
               (own_frame(stack, at).caller == place.caller.caller || own_frame(stack, at).is_nameless()))
          ++at;
        return own_frame(stack, at);
      }).first;
  // A script's line may call many functions, none of which then speaks for it.
  const auto [called, share] =
      heaviest(group, [](const Stack& stack) { return std::pair(stack.entry, stack.library); });
  const bool is_one_line =
      heaviest(group, [&](const Stack& stack) -> const Place& { return own_frame(stack, 0); }).second > 0.5;
  if (3 * share >= 1 && is_one_line) std::tie(place.entry, place.library) = called;
  for (Stack* stack : group) stack->place = places.size();
  places.push_back(std::move(place));
}

}  // namespace mpiwhy
