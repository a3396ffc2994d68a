#include "formats/convert/events/profile.hpp"

#include "formats/convert/events/archive_writer.hpp"
#include "formats/convert/events/file_uses.hpp"
#include "formats/convert/inspection/inspector.hpp"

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
  Inspector inspector(
      unwinder, [&](std::size_t sample, const Inspection& found) { samples_[sample].inspection = found; });
  FileUses files;
  std::vector<journal::Frame> frames, script_lines, script;
  for (std::vector<journal::Word> words; read_item(words);) {
    const journal::Item item(words.data());
    if (item.kind() == Kind::stack) {
      const auto stack = item.body<journal::Stack>();
      unwinder.unwind(stack, item.list<journal::Word>(sizeof stack, item.size()), frames);
      if (unwinder.is_in_recorder() && static_cast<archive::Doing>(item.value()) == archive::Doing::running) {
        ++recorder_samples_;
        recorder_ns_ += stack.ns;
      }
      frames.insert(frames.end(), script.begin(), script.end());
      script.clear();
      samples_.push_back(
          {stack.time, stack.ns, paths.path(frames), stack.thread, static_cast<std::uint8_t>(item.value())});
      inspector.add_sample(frames);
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
      const auto [name, value] = item.two_texts();
      inspector.add_property(name, value);
      // A later one replaces it.
      std::erase_if(properties, [&key = name](const auto& earlier) { return earlier.first == key; });
      if (!value.empty()) properties.emplace_back(name, value);
    } else if (item.kind() == Kind::file_use) {
      files.add(item.body<journal::FileUse>(), item.text(sizeof(journal::FileUse)));
    } else if (!inspector.add_item(item)) {
      ++unknown_items;
    }
  }
  std::ranges::move(inspector.finish(), std::back_inserter(properties));
  if (std::string text = files.text(); !text.empty())
    properties.emplace_back(archive::property::files, std::move(text));
  std::ranges::stable_sort(samples_, {}, &Sample::time);
}

std::uint64_t Profile::recorder_ns() const {
  constexpr std::uint64_t fewest = 25;  // for a standard error of a fifth
  return recorder_samples_ >= fewest ? recorder_ns_ : 0;
}

void Profile::interleave_with(EventFile& events, Ticks begin) {
  events.interleave([this, &events, next = std::ranges::lower_bound(samples_, begin, {}, &Sample::time)](
                        OTF2_TimeStamp before) mutable {
    for (; next != samples_.end() && next->time < before; ++next) {
      std::vector<EventAttribute> attributes{{call_site_id, OTF2_TYPE_SOURCE_CODE_LOCATION, next->path}};
      OTF2_AttributeRef id = first_inspection_id;
      for (const std::uint64_t value : next->inspection.numbers()) {
        if (value != 0) attributes.push_back({id, OTF2_TYPE_UINT64, value});
        ++id;
      }
      const std::array<std::uint64_t, archive::code_field_count> values = {next->ns, next->thread,
                                                                           next->doing};
      events.put_metric(next->time, code_metric, values, attributes);
    }
    return next == samples_.end() ? OTF2_UNDEFINED_TIMESTAMP : next->time;
  });
}

}  // namespace mpiwhy::formats::convert
