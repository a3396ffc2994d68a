#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "analyzer/model/code.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/export/export.hpp"
#include "formats/otf2/events.hpp"

namespace mpiwhy::exporting {
namespace {

namespace otf2 = formats::otf2;

class StackSummer final : public otf2::EventSink {
 public:
  StackSummer(const otf2::Definitions& trace, const Selection& selection)
      : selection_(selection), charges_(charges_of(trace.paths, known_frames_of(trace.paths))) {}

  void enter(const otf2::Entry& /*entry*/) override { in_call_ = true; }
  void leave(Time /*time*/, std::optional<std::string_view> /*awaited*/) override { in_call_ = false; }
  void code_sample(const otf2::CodeSample& sample) override {
    if ((in_call_ && sample.thread == 0) || charges_[sample.path].in_mpi) return;
    if (sample.time >= selection_.from && sample.time <= selection_.to) times[sample.path] += sample.weight;
  }

  std::map<std::uint32_t, Time> times;  // by path

 private:
  const Selection& selection_;
  std::vector<Charge> charges_;
  bool in_call_ = false;
};

// The format has no escapes.
std::string frame_name(const Place& place) {
  std::string name = words::harmless(without_parameters(place.caller));
  std::ranges::replace(name, ';', ':');
  return name;
}

}  // namespace

std::uint64_t write_folded(const otf2::Definitions& trace, const Selection& selection,
                           const Destination& destination) {
  StackSummer summer(trace, selection);
  for (std::size_t i = 0; i < selection.ranks.size(); ++i) {
    const Rank rank = selection.ranks[i];
    if (!trace.ranks[rank].threads.empty())
      otf2::EventReader(trace, rank, rank + 1).read(rank, trace.ranks[rank].threads[0], summer);
    destination.progress(static_cast<double>(i + 1) / static_cast<double>(selection.ranks.size()));
  }
  std::map<std::string, Time> stacks;
  for (const auto& [path, time] : summer.times) {
    std::vector<std::string> names;
    for (const std::uint32_t place : trace.paths.functions_on(path))
      names.push_back(frame_name(trace.paths.places[place]));
    if (!names.empty()) stacks[fmt::to_string(fmt::join(names.rbegin(), names.rend(), ";"))] += time;
  }
  for (const auto& [stack, time] : stacks)
    destination.write(
        fmt::format("{} {}\n", stack, std::chrono::round<std::chrono::microseconds>(time).count()));
  return stacks.size();
}

}  // namespace mpiwhy::exporting
