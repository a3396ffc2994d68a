#include "analyzer/wording/places.hpp"

#include <fmt/ranges.h>

#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {
namespace {

std::string_view remedy_for(Activity activity) {
  switch (activity) {
    case Activity::importing: return "Import less, or keep the modules on a faster disk";
    case Activity::compressing:
      return "Try a lower level or none; write and read each chunk whole and only once, or keep it in a "
             "larger chunk cache";
    case Activity::factorizing:
      return "If the matrix stays the same, factorize it once and keep the result; if every rank factorizes "
             "the same one, try a parallel or iterative solver; for multigrid, coarsen more";
    case Activity::planning: return "Make each plan once and reuse it, or load FFTW's wisdom";
    case Activity::throwing: return "Test for the usual case instead of throwing";
    case Activity::formatting:
      return "Make or parse that text once or less often, or keep the data in binary form";
    case Activity::sorting: return "See whether the data can be sorted once and kept so";
    case Activity::looking_up: return "Look it up once outside the loop, or use an index or a hash table";
    case Activity::locking: return "Give each thread data of its own, or take the lock once for many items";
    case Activity::reading_clock: return "Read the clock outside the inner loop";
    case Activity::copying:
      return "See whether the data can be used in place, or copied once outside the loop";
    case Activity::interpreting:
      return "Do the loop's work on whole arrays, or once if its result stays the same";
    default: return {};
  }
}

// ": sorting (qsort, 80%)", or empty.
std::string on_activity(const PlaceShare& place) {
  constexpr double nearly_all = 0.9;
  const ActivityShare* doing = place.activity();
  if (doing == nullptr || place.is_start_or_end) return "";
  const std::string text = fmt::format(": {}", words_of(doing->activity).phrase);
  if (doing->function == place.entry) return doing->activity == Activity::communicating ? "" : text;
  std::vector<std::string> details;
  if (doing->activity != Activity::interpreting && doing->function.find("+0x") == std::string::npos)
    details.push_back(doing->function);
  if (doing->seconds / place.seconds < nearly_all)
    details.push_back(words::percent(doing->seconds / place.seconds));
  return details.empty() ? text : fmt::format("{} ({})", text, fmt::join(details, ", "));
}

// The most telling first. Some may be empty.
std::array<std::string, 3> remarks_on(const PlaceShare& place) {
  return {on_activity(place),
          place.limit == Limit::unknown ? "" : fmt::format("; limited by {}", words_of(place.limit).phrase),
          place.from.is_nameless() ? "" : "; from " + phrases::source(place.from)};
}

}  // namespace

std::string name_of(const CodePlace& place, std::size_t name_width) {
  std::string name = phrases::source(place.caller, name_width);
  if (!place.through.caller.empty()) name += " through " + phrases::source(place.through, name_width);
  if (!place.before.empty())
    return fmt::format("the code before {}{}{}", lines::shortened(place.before, name_width),
                       name.empty() ? "" : " in ", name);
  if (place.entry.empty()) return name.empty() ? "code that the samples do not name" : name;
  // A method's name says little without its package.
  const bool is_method = place.caller.file.ends_with(".py") && place.library.find('.') == std::string::npos &&
                         !place.library.starts_with('[') && place.library != "MPI" &&
                         place.library != place.entry && place.entry != "import";
  const std::string entry = lines::shortened(
      is_method ? fmt::format("{}'s {}", place.library, place.entry) : place.entry, name_width);
  return name.empty() ? entry : fmt::format("{} in {}", name, entry);
}

std::string name_within(const CodePlace& place, std::size_t room) {
  constexpr std::size_t narrowest = 16;
  std::size_t width = std::max(room, narrowest);
  while (width > narrowest && lines::width_of(words::harmless(name_of(place, width))) > room) --width;
  return name_of(place, width);
}

std::string described(const PlaceShare& place) {
  return fmt::format("{}{}", name_of(place), fmt::join(remarks_on(place), ""));
}

std::string described(const PlaceShare& place, std::size_t room) {
  std::string text = name_within(place, room);
  for (const std::string& remark : remarks_on(place)) {
    if (lines::width_of(text + remark) <= room) text += remark;
  }
  return text;
}

std::string largest_of(const PlaceShares& places) {
  constexpr std::size_t most_named = 2;
  constexpr double least_named = 0.2;  // of the largest; a sentence has no room for trifles
  std::vector<std::string> parts;
  for (const PlaceShare& place : std::span(places).first(std::min(places.size(), most_named))) {
    if (place.seconds >= least_named * places[0].seconds)
      parts.push_back(fmt::format("{} in {}", words::seconds(place.seconds), name_of(place)));
  }
  return words::list(parts);
}

std::string_view remedy_at(const PlaceShare& place) {
  const ActivityShare* doing = place.activity();
  if (doing == nullptr || place.library == "MPI") return {};
  const bool shifts = place.entry.ends_with("insert") || place.entry.ends_with("erase");
  if (doing->activity == Activity::copying && shifts)
    return "Each change in the middle of an array moves all that follows: collect the items first, and sort "
           "them once";
  // MPI copies under a library's calls too.
  return doing->function.starts_with("process_vm") ? "" : remedy_for(doing->activity);
}

std::string hint_for(const PlaceShare& place) {
  const ActivityShare* doing = place.activity();
  if (remedy_at(place).empty()) return {};
  return fmt::format("{} takes {} in {}; the trace cannot tell whether that is needed. {}.",
                     words::capitalized(std::string(words_of(doing->activity).phrase)),
                     words::seconds(doing->seconds), name_of(place), remedy_at(place));
}

std::string on_python_loop(const PlaceShares& places, double least) {
  std::map<std::pair<std::string, std::string>, PlaceShares> by_function;
  for (const PlaceShare& place : places) {
    if (place.activity() && place.activity()->activity == Activity::interpreting && !place.is_start_or_end)
      by_function[{place.caller.caller, place.caller.file}].push_back(place);
  }
  const auto most =
      std::ranges::max_element(by_function, {}, [](const auto& entry) { return seconds_of(entry.second); });
  if (most == by_function.end() || seconds_of(most->second) < least || most->second[0].caller.line == 0)
    return {};
  return fmt::format("The Python loop around {} takes {}, as the interpreter does one item at a time. {}.",
                     phrases::source(most->second[0].caller), words::seconds(seconds_of(most->second)),
                     remedy_for(Activity::interpreting));
}

std::string on_scattered_activity(const PlaceShares& places) {
  std::map<Activity, double> totals;
  std::map<Activity, std::map<std::string, double>> functions;
  for (const PlaceShare& place : places) {
    for (const ActivityShare& share : place.activities) {
      if (place.is_start_or_end || share.activity == Activity::communicating || blocks_on_gpu(share.activity))
        continue;
      totals[share.activity] += share.seconds;
      functions[share.activity][share.function] += share.seconds;
    }
  }
  const auto value_of = [](const auto& entry) { return entry.second; };
  const auto most = std::ranges::max_element(totals, {}, value_of);
  if (most == totals.end() || most->second <= 3 * places[0].seconds / 2) return {};
  const std::string& function = std::ranges::max_element(functions[most->first], {}, value_of)->first;
  const std::string_view remedy = remedy_for(most->first);
  return fmt::format("Over all places, {} goes to {}{}.{}", words::seconds(most->second),
                     words_of(most->first).phrase,
                     Place{function}.is_nameless() ? "" : ", most in " + function,
                     remedy.empty() ? "" : fmt::format(" {}.", remedy));
}

std::string on_missing_names(const PlaceShares& places) {
  for (const PlaceShare& place : places) {
    const Place& frame = place.caller;
    const auto has_name = [&](const PlaceShare& other) {
      return other.caller.library == frame.library && !other.caller.is_nameless();
    };
    if (frame.library.empty() || !frame.is_nameless() || place.is_start_or_end ||
        std::ranges::any_of(places, has_name))
      continue;
    return fmt::format(
        "{} is stripped of its functions' names, or was gone when the job ended. To get them, install its "
        "debug symbols (its -dbgsym or -debuginfo package) or use a copy that is not stripped, and record "
        "again.",
        frame.library.substr(frame.library.rfind('/') + 1));
  }
  return {};
}

}  // namespace mpiwhy::wording
