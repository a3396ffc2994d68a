// Copies the chosen calls, with their messages, their samples and whom they waited for.

#include <map>

#include "analyzer/excerpt/gap_samples.hpp"
#include "analyzer/excerpt/passes.hpp"
#include "analyzer/matching/message_partners.hpp"
#include "analyzer/timelines/function_kind.hpp"

namespace mpiwhy::excerpt {
namespace {

using formats::otf2::CodeSample;
using Operation = Excerpt::Operation;

constexpr std::size_t most_stacks_of_a_gap = 16;

// Goes from worker to worker, back to the call that a wait ended with.
struct Question {
  Node node = 0;
  Rank rank = 0;
  std::uint32_t held_call = 0;
  Rank answer = no_rank;
};

class RankCopier {
 public:
  RankCopier(const Graph& graph, const Timeline& timeline, std::span<const CallRange> ranges, Excerpt& own)
      : graph_(graph), timeline_(timeline), ranges_(ranges), own_(own) {}

  void copy(Interval whole, std::vector<Question>& questions) {
    const StackTimesBySite usual = samples_before_sites();
    std::uint32_t held_call = 0;
    for (const CallRange& range : ranges_) {
      const Excerpt::Piece piece = own_.pieces.emplace_back(piece_of(range, whole));
      Time gap_start = piece.first_gap;
      for (CallIndex i = range.first; i < range.end; ++i, ++held_call) {
        const Excerpt::HeldCall call = own_.calls.emplace_back(held(range, i));
        if (const auto node = awaited_by(i)) questions.push_back({*node, timeline_.rank(), held_call});
        if (range.thread == 0) add_samples(held_call, {gap_start, call.enter}, usual, call);
        gap_start = call.leave;
      }
    }
    add_messages(timeline_.sends, Operation::Kind::send);
    add_messages(timeline_.receives, Operation::Kind::receive);
    for (const CollectivePart& part : timeline_.collectives) {
      if (is_held(part.begin) || is_held(part.end))
        own_.operations.push_back({Operation::Kind::collective, timeline_.rank(), part.root, part.begin,
                                   part.end, part.communicator, 0, 0, part.sent, part.received});
    }
  }

 private:
  using StackTimesBySite = std::map<Site, TimeByStack>;

  Time time_in(const CallRange& range, Time time) const {
    return true_time(graph_.block, range.window, time);
  }

  Excerpt::Piece piece_of(const CallRange& range, Interval whole) const {
    const Thread& thread = timeline_.threads[range.thread];
    const Time first_gap = timeline_.gap_start(thread, range.first);
    return {timeline_.rank(),
            range.thread,
            range.first,
            range.end - range.first,
            {time_in(range, range.first == thread.first ? whole.begin : first_gap),
             time_in(range, range.end == thread.end ? whole.end : timeline_.calls[range.end - 1].leave)},
            time_in(range, first_gap)};
  }

  Excerpt::HeldCall held(const CallRange& range, CallIndex index) const {
    const Call& call = timeline_.calls[index];
    const Stall& stall = timeline_.stall_of(index);
    const Time gap = call.enter - timeline_.gap_start(timeline_.threads[range.thread], index);
    const auto share = [](Time part, Time of) {
      return static_cast<float>(std::min(part_of(part, of), 1.0));
    };
    const FunctionKind kind =
        call.end_mark ? FunctionKind::plain : kind_of(graph_.block.job.functions[call.function]);
    return {.enter = time_in(range, call.enter),
            .ready = time_in(range, call.ready),
            .leave = time_in(range, call.leave),
            .site = call.site(),
            .moving = moving_state_of(call),
            .is_end = call.end_mark,
            .may_have_waited = call.unexplained,
            .is_poll = kind == FunctionKind::poll || kind == FunctionKind::probe,
            .gap_is_critical = timeline_.critical_calls[index].gap,
            .is_critical = timeline_.critical_calls[index].transfer,
            .gap_queued = share(stall.gap_queued, gap),
            .gap_asleep = share(stall.gap_asleep, gap),
            .gap_paused = share(stall.gap_paused, gap),
            .queued = share(stall.contention, call.transfer())};
  }

  std::optional<Node> awaited_by(CallIndex call) const {
    const std::vector<Need>& needs = graph_.needs[graph_.index_of(timeline_)];
    std::optional<Node> last;
    for (auto need =
             std::ranges::lower_bound(needs, call, {}, [](const Need& one) -> CallIndex { return one.call; });
         need != needs.end() && need->call == call; ++need) {
      if (need->decisive != 0) last = need->node;
    }
    return last;
  }

  bool is_held(CallIndex call) const {
    return std::ranges::any_of(
        ranges_, [&](const CallRange& range) { return range.first <= call && call < range.end; });
  }

  // They are sorted by channel, and then by time.
  void add_messages(std::span<const MessageEnd> ends, Operation::Kind kind) {
    std::uint32_t number = 0;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const MessageEnd& end = ends[i];
      number = i > 0 && peer_and_channel(ends[i - 1]) == peer_and_channel(end) ? number + 1 : 0;
      if (!is_held(end.begin) && !is_held(end.end)) continue;
      const bool sends = kind == Operation::Kind::send;
      own_.operations.push_back({kind, timeline_.rank(), end.peer, end.begin, end.end, channel_of(end).first,
                                 end.tag, number, sends ? end.bytes : 0, sends ? 0 : end.bytes});
    }
  }

  // Most gaps are shorter than the time between two samples.
  StackTimesBySite samples_before_sites() const {
    const Block& block = graph_.block;
    const Thread& main = timeline_.threads[0];
    const auto calls = std::span(timeline_.calls).subspan(main.first, main.end - main.first);
    StackTimesBySite by_site;
    for (const CodeSample& sample : timeline_.code_samples) {
      if (!shows_a_place(block.job, sample) ||
          (block.windows && !block.windows->shows({sample.time, sample.time})))
        continue;
      const Time time =
          block.has_gaps() ? block.windows->spread(block.windows->squeezed(sample.time)) : sample.time;
      const auto next = std::ranges::upper_bound(calls, time, {}, &Call::leave);
      if (next != calls.end() && time >= main.start && time < next->enter)
        by_site[next->site()][{sample.path, sample.caller}] += sample.weight;
    }
    for (auto& [site, stacks] : by_site) keep_largest(stacks);
    return by_site;
  }

  // What the others had goes to the unknown place, so that shares stay true.
  static void keep_largest(TimeByStack& stacks) {
    if (stacks.size() <= most_stacks_of_a_gap) return;
    std::vector<std::pair<TimeByStack::key_type, Time>> all(stacks.begin(), stacks.end());
    std::ranges::stable_sort(all, std::greater(), [](const auto& entry) { return entry.second; });
    stacks.clear();
    for (std::size_t i = 0; i < all.size(); ++i)
      stacks[i < most_stacks_of_a_gap ? all[i].first : TimeByStack::key_type()] += all[i].second;
  }

  void add_samples(std::uint32_t held_call, Interval gap, const StackTimesBySite& usual,
                   const Excerpt::HeldCall& call) {
    TimeByStack in_gap;
    for_each_sample_in(graph_.block.job, timeline_, gap, scaled(gap.length(), call.gap_queued),
                       [&](std::uint32_t path, std::uint32_t caller, Time time) {
                         in_gap[{path, caller}] += time;
                       });
    const auto like = usual.find(call.site);
    const TimeByStack& stacks = in_gap.empty() && like != usual.end() ? like->second : in_gap;
    Time total{};
    for (const auto& [stack, time] : stacks) total += time;
    for (const auto& [stack, time] : stacks)
      own_.samples.push_back({held_call, timeline_.rank(), stack.first, stack.second,
                              static_cast<float>(part_of(time, total)), in_gap.empty()});
  }

  const Graph& graph_;
  const Timeline& timeline_;
  std::span<const CallRange> ranges_;
  Excerpt& own_;
};

// Whole on worker 0.
std::vector<Question> answered(const Graph& graph, std::vector<Question> open) {
  Exchange& exchange = graph.block.exchange;
  std::vector<Question> done;
  while (all_reduce(exchange, open.size(), std::plus()) > 0) {
    Outbox<Question> passed(exchange.workers());
    for (Question& question : open) {
      if (question.node < graph.first_extra()) {
        question.answer =
            graph.block.first_rank +
            (std::ranges::upper_bound(graph.first_node, question.node) - graph.first_node.begin() - 1);
        done.push_back(question);
        continue;
      }
      const Graph::Extra& extra = graph.extras[question.node - graph.first_extra()];
      const NodeRef next =
          extra.is_join() ? graph.original_of(graph.inputs[extra.first_input]) : extra.remote;
      passed[next.worker].emplace_back(question).node = next.node;
    }
    open = deliver(exchange, std::move(passed));
  }
  return gather(exchange, std::move(done));
}

}  // namespace

void add_calls(Excerpt& excerpt, const Graph& graph, const Choice& choice, Interval whole) {
  Exchange& exchange = graph.block.exchange;
  Excerpt own;
  std::vector<Question> questions;
  for (const Timeline& timeline : graph.block.timelines) {
    const std::size_t index = graph.index_of(timeline);
    if (choice.ranges[index].empty()) continue;
    RankCopier(graph, timeline, choice.ranges[index], own).copy(whole, questions);
    own.lacks_threads = own.lacks_threads || timeline.threads.size() > Excerpt::most_threads;
  }
  excerpt.pieces = gather(exchange, std::move(own.pieces));
  excerpt.calls = gather(exchange, std::move(own.calls));
  excerpt.samples = gather(exchange, std::move(own.samples));
  excerpt.operations = gather(exchange, std::move(own.operations));
  excerpt.lacks_threads = all_reduce(exchange, own.lacks_threads ? 1 : 0, std::plus()) > 0;
  // The costs go by a rank's mean, but one call can start any number of messages.
  const std::size_t room =
      2 * (Excerpt::budget - std::min<std::size_t>(Excerpt::budget * 3 / 4, 2 * excerpt.calls.size()));
  excerpt.lacks_operations = excerpt.operations.size() > room;
  excerpt.operations.resize(std::min(excerpt.operations.size(), room));

  std::map<Rank, std::size_t> first_of_rank;
  std::size_t first = 0;
  for (const Excerpt::Piece& piece : excerpt.pieces) {
    first_of_rank.try_emplace(piece.rank, first);
    first += piece.count;
  }
  for (const Question& question : answered(graph, std::move(questions)))
    excerpt.calls[first_of_rank.at(question.rank) + question.held_call].awaited = question.answer;
}

}  // namespace mpiwhy::excerpt
