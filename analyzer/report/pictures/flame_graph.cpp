// Callers are above what they call, so that the graph reads downwards like the page.

#include "analyzer/model/lines.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/report/pictures/pictures.hpp"

namespace mpiwhy::pictures {
namespace {

constexpr double frame_height = 18;
constexpr double narrowest_drawn = 0.004, narrowest_labelled = 0.03;
constexpr std::size_t deepest_drawn = 40, longest_frame_name = 120;
// Of all the graphs of a run; about a megabyte.
constexpr std::size_t most_frames = 4000;

// Light, since the names are written on them.
constexpr const char* asleep_colour = "#e8c6d8";
const char* colour_of(CodeKind kind) {
  switch (kind) {
    case CodeKind::application: return "#f3d9a4";
    case CodeKind::blas: return "#a9d8c8";
    case CodeKind::fft: return "#c4dfa3";
    case CodeKind::openmp: return "#f2b8a8";
    case CodeKind::interpreter: return "#b5d5ee";
    case CodeKind::gpu: return "#cfc4ec";
    case CodeKind::kernel: return "#c2c7cd";
    default: return "#e2e5e8";
  }
}

struct Frame {
  CodeShare code;  // with the time under it too
  bool asleep = false;
  double in_other_run = 0;
  std::map<std::string, Frame> callees;
};

void add_stacks(Frame& root, const Run& run, std::optional<Rank> rank, bool is_other_run) {
  const CallPaths& paths = run.job->paths;
  std::map<std::pair<std::uint32_t, bool>, double> times;
  for (const StackTime& stack : run.profile.stacks) {
    if (!rank || stack.rank == rank)
      times[{stack.path, stack.is_asleep()}] +=
          seconds(stack.time) / static_cast<double>(rank ? 1 : run.ranks.size());
  }
  for (const auto& [stack, time] : times) {
    std::vector<std::uint32_t> places = paths.functions_on(stack.first);
    Frame* frame = &root;
    for (; !places.empty(); places.pop_back()) {
      (is_other_run ? frame->in_other_run : frame->code.seconds) += time;
      const Place& place = paths.places[places.back()];
      const bool asleep = stack.second && places.size() == 1;
      const auto [entry, added] =
          frame->callees.try_emplace((asleep ? "asleep in " : "") + without_parameters(place.caller));
      frame = &entry->second;
      if (added) *frame = {share_of(place, run.job->known[places.back()].kind, 0), asleep};
    }
    (is_other_run ? frame->in_other_run : frame->code.seconds) += time;
  }
}

using Paint = std::function<void(const Frame&, views::Box&)>;

void draw(const Frame& caller, double left, std::size_t depth, double whole, const Paint& paint,
          views::Picture& picture) {
  std::vector<const std::pair<const std::string, Frame>*> callees;
  for (const auto& callee : caller.callees) callees.push_back(&callee);
  std::ranges::stable_sort(callees, std::greater(),
                           [](const auto* callee) { return callee->second.code.seconds; });
  for (const auto* callee : callees) {
    const auto& [whole_name, frame] = *callee;
    const std::string name = lines::shortened(whole_name, longest_frame_name);
    const double width = frame.code.seconds / whole, top = static_cast<double>(depth) * frame_height;
    if (!(width >= narrowest_drawn) || depth == deepest_drawn) return;
    views::Box box{.from = {left, top},
                   .to = {left + width - narrowest_drawn / 4, top + frame_height - 1},
                   .tip = fmt::format("{}{}: {} ({})", name,
                                      frame.code.library.empty() ? "" : ", in " + frame.code.library,
                                      words::seconds(frame.code.seconds), words::percent(width)),
                   .text = width >= narrowest_labelled ? name : ""};
    paint(frame, box);
    picture.boxes.push_back(std::move(box));
    picture.height = std::max(picture.height, top + frame_height);
    draw(frame, left, depth + 1, whole, paint, picture);
    left += width;
  }
}

std::string caption_for(const Frame& root, std::string_view whose) {
  return fmt::format(
      "The {} that {} computed or slept. A function is as wide as its time, and what it calls is below it.",
      words::seconds(root.code.seconds), whose);
}

// No function is wider than its caller, and it comes after it.
void keep_widest(std::vector<views::Box>& boxes, std::size_t most) {
  std::ranges::stable_sort(boxes, std::greater(),
                           [](const views::Box& box) { return std::lround(1e6 * (box.to.x - box.from.x)); });
  boxes.resize(std::min(boxes.size(), most));
}

views::Picture flame_graph(const Run& run, std::optional<Rank> rank, std::size_t most_boxes) {
  Frame root;
  add_stacks(root, run, rank, false);
  views::Picture picture{caption_for(root, rank ? fmt::format("rank {}", *rank) : "the mean rank")};
  std::map<std::string, std::string> labels;  // by colour
  const Paint by_kind = [&](const Frame& frame, views::Box& box) {
    const CodeKind kind = frame.code.kind;
    box.colour = frame.asleep ? asleep_colour : colour_of(kind);
    const bool is_other = box.colour == colour_of(CodeKind::system);
    labels[box.colour] = frame.asleep               ? "asleep"
                         : kind == CodeKind::openmp ? "OpenMP's runtime"
                                                    : words_of(is_other ? CodeKind::system : kind).phrase;
  };
  draw(root, 0, 0, root.code.seconds, by_kind, picture);
  keep_widest(picture.boxes, most_boxes);
  for (const auto& [colour, label] : labels) picture.legend.push_back({words::capitalized(label), colour});
  return picture;
}

}  // namespace

views::PictureChoice flame_graphs(const Run& run) {
  views::PictureChoice choice{"Show", {{"the mean rank", flame_graph(run, std::nullopt, most_frames / 4)}}};
  std::set<Rank> ranks;
  for (const StackTime& stack : run.profile.stacks) ranks.insert(stack.rank);
  ranks.erase(no_rank);
  if (run.ranks.size() == 1) return choice;
  const Rank busiest = std::ranges::max_element(run.ranks, {}, &RankFigures::useful)->rank;
  for (const Rank rank : ranks)
    choice.pictures.emplace_back(fmt::format("rank {}{}", rank, rank == busiest ? " (the busiest)" : ""),
                                 flame_graph(run, rank, most_frames * 3 / 4 / ranks.size()));
  return choice;
}

views::Picture flame_graph_against(const Run& shown, const Run& other, std::string_view name,
                                   std::string_view others_name) {
  // By the share of the function's time that the other run does without; less than a tenth is noise.
  constexpr std::array<std::tuple<double, const char*, const char*>, 4> shades = {
      {{0.5, "#f0a18f", "Over twice as long"},
       {0.1, "#f9d9cf", "Longer"},
       {-0.1, "#e2e5e8", "About the same"},
       {-HUGE_VAL, "#b5d5ee", "Shorter"}}};
  Frame root;
  add_stacks(root, shown, std::nullopt, false);
  add_stacks(root, other, std::nullopt, true);
  views::Picture picture{fmt::format("{} Colours compare it with {}.",
                                     caption_for(root, fmt::format("the mean rank of {}", name)),
                                     others_name)};
  const Paint by_change = [&](const Frame& frame, views::Box& box) {
    const double more = 1 - frame.in_other_run / frame.code.seconds;
    box.colour = std::get<1>(
        *std::ranges::find_if(shades, [&](const auto& shade) { return more > std::get<0>(shade); }));
    box.tip += fmt::format("; {} in {}", words::seconds(frame.in_other_run), others_name);
  };
  draw(root, 0, 0, root.code.seconds, by_change, picture);
  keep_widest(picture.boxes, most_frames / 2);
  for (const auto& [least, colour, label] : shades) picture.legend.push_back({label, colour});
  return picture;
}

}  // namespace mpiwhy::pictures
