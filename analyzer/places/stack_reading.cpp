#include "analyzer/places/stack_reading.hpp"

#include "formats/archive/names.hpp"

namespace mpiwhy {

// Names in brackets are the recorder's own, for code without a file.
bool StackReader::is_unknown(std::uint32_t frame) const {
  return frame != 0 && job_.known[frame].library.empty() && !place(frame).caller.starts_with('[');
}

// Of the caller's own stack, only the user's frames and the call that they make are believed. If it does
// other work, then only the function is, and neither its line nor its call.
StackReader::Frames StackReader::frames_of(std::uint32_t path, std::uint32_t caller) const {
  Frames frames = job_.paths.places_on(path);
  Frames outer = job_.paths.places_on(caller);
  auto first = std::ranges::find_if(outer, [&](std::uint32_t frame) { return is_unknown(frame); });
  const auto entry = std::find_if(std::make_reverse_iterator(first), outer.rend(), [&](std::uint32_t frame) {
    return job_.known[frame].kind != CodeKind::interpreter;
  });
  if (path == CallPaths::kernel) {
    first = outer.begin();
  } else if (entry != outer.rend()) {
    const std::optional<Activity> own = job_.charges[path].activity, other = job_.charges[caller].activity;
    if (own == other || !own || std::ranges::count(frames, *entry) > 0) {
      first = entry.base() - 1;
    } else if (first != outer.end()) {
      std::uint32_t step = caller;
      for (auto frame = outer.begin(); frame != first; ++frame) step = job_.paths.steps[step].outer;
      *first = job_.paths.steps[step].function;
    }
  }
  frames.insert(frames.end(), first, outer.end());
  return frames;
}

std::uint32_t StackReader::entry_in(std::span<const std::uint32_t> frames, std::uint32_t own,
                                    bool has_activity) const {
  const auto is_script = [&](std::uint32_t frame) {
    return place(frame).library == formats::archive::script_library;
  };
  // A template that only computes is a part of the line that uses it.
  const auto is_compiled_in = [&](std::uint32_t frame) {
    return place(frame).library == place(own).library && job_.known[frame].kind == CodeKind::application;
  };
  if (own != 0 && !has_activity && std::ranges::all_of(frames, is_compiled_in)) return 0;
  std::uint32_t nameless = 0;
  bool is_under_interpreter = false;
  for (; !frames.empty(); frames = frames.first(frames.size() - 1)) {
    const std::uint32_t frame = frames.back();
    const CodeKind kind = job_.known[frame].kind;
    const bool is_interpreter = kind == CodeKind::interpreter && !is_script(frame);
    is_under_interpreter = is_under_interpreter || is_interpreter;
    if (is_interpreter || (is_under_interpreter && is_support(kind)) ||
        (frame == CallPaths::kernel && own != 0))
      continue;
    // A decorator's function has the same name whatever it wraps.
    if (place(frame).caller == "wrapper" && frames.size() > 1) continue;
    if (!place(frame).is_nameless()) return nameless != 0 && is_support(kind) ? nameless : frame;
    if (nameless == 0) nameless = frame;
  }
  return nameless;
}

Reading StackReader::read(std::uint32_t path, std::uint32_t caller) const {
  const Frames frames = frames_of(path, caller);
  const auto first_that = [&](const auto& test) {
    return std::ranges::find_if(frames,
                                [&](std::uint32_t frame) { return is_unknown(frame) && test(frame); });
  };
  const auto named = first_that([&](std::uint32_t frame) { return !place(frame).is_nameless(); });
  const auto written =
      first_that([&](std::uint32_t frame) { return job_.known[frame].is_own() && place(frame).line != 0; });
  auto own = named != frames.end() ? named : first_that([](std::uint32_t) { return true; });
  Reading reading;
  if (written != frames.end() && own < written && job_.known[*own].is_installed) {
    reading.line_over_package = *written;
    if (*written != driver_) own = written;
  }
  // To its author, a comprehension is a line of the function around it.
  std::copy_if(own, frames.end(), std::back_inserter(reading.own), [&](std::uint32_t frame) {
    const std::string& name = place(frame).caller;
    return is_unknown(frame) && !(name.starts_with('<') && (name.ends_with("comp>") || name == "<genexpr>"));
  });
  const std::span under(frames.begin(), own);
  // A module that is being imported runs code of its own.
  reading.activity = activity_in(frames, job_.paths, job_.known);
  if (reading.activity && reading.activity->first != Activity::importing)
    reading.activity = activity_in(under, job_.paths, job_.known);
  reading.entry = entry_in(under, reading.own.empty() ? 0 : reading.own[0], reading.activity.has_value());
  return reading;
}

}  // namespace mpiwhy
