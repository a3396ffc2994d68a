#include <utility>

#include "analyzer/matching/passes.hpp"

namespace mpiwhy {
namespace {

// A transfer of a few latencies may end by chance just as its partner's work does.
constexpr double least_latencies = 20;
// It ends within this last part of its time after the partner is back.
constexpr int soon = 10;

struct Question {
  Rank rank, partner;
  CallIndex call;
  Interval transfer;
};

bool was_away(const Timeline& partner, Interval transfer) {
  if (partner.threads.size() != 1) return false;
  const Thread& thread = partner.threads[0];
  const auto calls = std::span(partner.calls).first(thread.end);
  const CallIndex back = std::ranges::lower_bound(calls.subspan(thread.first),
                                                  transfer.end - transfer.length() / soon, {}, &Call::enter) -
                         calls.begin();
  return back < thread.end && calls[back].enter <= transfer.end &&
         2 * transfer.overlap({partner.gap_start(thread, back), calls[back].enter}) > transfer.length();
}

}  // namespace

void find_unprogressed(Block& block, const LinkFits& links) {
  Outbox<Question> questions(block.exchange.workers()), answers(block.exchange.workers());
  for (Timeline& timeline : block.timelines) {
    for (const auto [index, partner] : std::exchange(timeline.slow_transfers, {})) {
      if (index >= timeline.calls.size() || partner == no_rank) continue;
      const Call& call = timeline.calls[index];
      const Time latency = from_seconds((call.network ? links.network : links.local).least_latency);
      if (call.transfer() - timeline.stall_of(index).contention >=
          std::max(slow_transfer, scaled(latency, least_latencies)))
        questions[block.blocks.owner_of(partner)].push_back(
            {timeline.rank(), partner, index, {call.ready, call.leave}});
    }
  }
  for (const Question& question : deliver(block.exchange, std::move(questions))) {
    if (was_away(block.timeline_of(question.partner), question.transfer))
      answers[block.blocks.owner_of(question.rank)].push_back(question);
  }
  for (const Question& answer : deliver(block.exchange, std::move(answers))) {
    Call& call = block.timeline_of(answer.rank).calls[answer.call];
    call.unprogressed = true;
    call.unexplained = false;
  }
}

}  // namespace mpiwhy
