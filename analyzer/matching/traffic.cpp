#include "analyzer/matching/traffic.hpp"

#include <tbb/combinable.h>

#include <numbers>

namespace mpiwhy {
namespace {

constexpr double most_transfers = 60'000;
constexpr std::size_t most_slices = 16;

struct Survey {
  std::uint64_t transfers = 0;
  Time first = Time::max(), last = Time::min();
  std::array<std::uint64_t, 2> busiest{};  // its transfers, and the rank
};

Survey survey_of(Block& block, bool network) {
  const auto joined = [](const Survey& a, const Survey& b) {
    return Survey{a.transfers + b.transfers, std::min(a.first, b.first), std::max(a.last, b.last),
                  std::max(a.busiest, b.busiest)};
  };
  tbb::combinable<Survey> of_threads;
  block.for_each_rank([&](const Timeline& timeline, SiteTable&) {
    if (!timeline.figures.present) return;
    const std::uint64_t transfers =
        timeline.collectives.size() + std::ranges::count_if(timeline.receives, [&](const MessageEnd& end) {
          return block.crosses_hosts(timeline.rank(), end.peer) == network;
        });
    Survey& own = of_threads.local();
    own = joined(own, {transfers,
                       timeline.figures.init_leave,
                       timeline.figures.finalize_enter,
                       {transfers, timeline.rank()}});
  });
  return all_reduce(block.exchange, of_threads.combine(joined), joined);
}

// Evenly spread over the rank's time in such calls, but out of step with any loop.
std::vector<Time> moments_in_transfers(const Timeline& timeline, bool network, std::size_t count) {
  const auto length = [&](const Call& call) {
    return call.collective || (call.completes && call.network == network) ? call.leave - call.enter : Time{};
  };
  Time all{}, passed{};
  for (const Call& call : timeline.calls) all += length(call);
  std::vector<Time> moments;
  const auto next = [&] {
    const auto index = static_cast<double>(moments.size());
    return scaled(all, (index + std::fmod((index + 1) * std::numbers::phi, 1)) / static_cast<double>(count));
  };
  Time due = next();
  for (const Call& call : timeline.calls) {
    for (passed += length(call); moments.size() < count && due < passed; due = next())
      moments.push_back(call.leave);
  }
  std::ranges::sort(moments);
  return moments;
}

}  // namespace

std::vector<links::Slice> slices_for(Block& block, bool network) {
  constexpr double transfers_in_a_step = 8;  // of a rank; a slice should hold a step of all
  const Survey survey = survey_of(block, network);
  if (static_cast<double>(survey.transfers) <= most_transfers) return {{}};
  const std::size_t count = std::clamp<std::size_t>(
      std::lround(most_transfers / transfers_in_a_step / static_cast<double>(block.job.ranks.size())), 2,
      most_slices);
  const Time width =
      scaled(survey.last - survey.first, most_transfers / static_cast<double>(survey.transfers * count));
  const Rank rank = survey.busiest[1];
  std::vector<links::Slice> slices;
  for (const Time end : all_gather(
           block.exchange, block.holds(rank) ? moments_in_transfers(block.timeline_of(rank), network, count)
                                             : std::vector<Time>())) {
    if (slices.empty() || end - width > slices.back().to) slices.push_back({end - width});
    slices.back().to = end;
  }
  return slices;
}

}  // namespace mpiwhy
