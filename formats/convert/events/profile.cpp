#include "formats/convert/events/profile.hpp"

#include "formats/convert/events/archive_writer.hpp"
#include "formats/convert/symbols/unwinder.hpp"

namespace mpiwhy::formats::convert {

bool Profile::read_item(std::vector<journal::Word>& item) {
  item.clear();
  while (!words_.at_end() && (item.empty() || item.size() <= journal::body_words(item[0])))
    item.push_back(words_.take());
  const bool whole = !item.empty() && item.size() > journal::body_words(item[0]) &&
                     journal::kind_of(item[0]) != journal::Kind::none;
  damaged = !whole && (!item.empty() || words_.truncated());
  return whole;
}

Profile::Profile(const std::string& file, RankPaths& paths) : words_(file) {
  using journal::Kind;
  Unwinder unwinder(paths);
  std::vector<journal::Frame> frames, script_lines, script;
  for (std::vector<journal::Word> words; read_item(words);) {
    const journal::Item item(words.data());
    if (item.kind() == Kind::stack) {
      const auto stack = item.body<journal::Stack>();
      unwinder.unwind(stack, item.list<journal::Word>(sizeof stack, item.size()), frames);
      frames.insert(frames.end(), script.begin(), script.end());
      script.clear();
      samples_.push_back(
          {stack.time, stack.ns, paths.path(frames), stack.thread, static_cast<std::uint8_t>(item.value())});
      frames.clear();
    } else if (item.kind() == Kind::waited_on) {
      const auto [system_call, subject] = item.two_texts();
      frames = {paths.frame_for({system_call, subject, 0, std::string(archive::kernel_library)})};
    } else if (item.kind() == Kind::script_frame) {
      const auto [function, source] = item.two_texts();
      script_lines.push_back(paths.frame_for({function, source, static_cast<std::uint32_t>(item.value()),
                                              std::string(archive::script_library)}));
    } else if (item.kind() == Kind::script_stack) {
      for (const std::uint32_t id : item.list<std::uint32_t>(0, item.value())) {
        if (id - 1 < script_lines.size()) script.push_back(script_lines[id - 1]);
      }
    } else if (item.kind() == Kind::mapping) {
      unwinder.add_mapping(item.body<journal::Mapping>(), item.text(sizeof(journal::Mapping)));
    } else if (item.kind() == Kind::property) {
      if (auto property = item.two_texts(); !property.second.empty())
        properties.push_back(std::move(property));
    } else {
      ++unknown_items;
    }
  }
  std::ranges::stable_sort(samples_, {}, &Sample::time);
}

void Profile::interleave_with(EventFile& events, Ticks begin) {
  events.interleave([this, &events, next = std::ranges::lower_bound(samples_, begin, {}, &Sample::time)](
                        OTF2_TimeStamp before) mutable {
    for (; next != samples_.end() && next->time < before; ++next) {
      const EventAttribute stack{call_site_id, OTF2_TYPE_SOURCE_CODE_LOCATION, next->path};
      const std::array<std::uint64_t, archive::code_field_count> values = {next->ns, next->thread,
                                                                           next->doing};
      events.put_metric(next->time, code_metric, values, {&stack, 1});
    }
    return next == samples_.end() ? OTF2_UNDEFINED_TIMESTAMP : next->time;
  });
}

}  // namespace mpiwhy::formats::convert
