#include "analyzer/profile/passes.hpp"
#include "analyzer/profile/rank_profile.hpp"

namespace mpiwhy {
namespace {

// A page can show this many flame graphs. The busiest rank's is kept too.
constexpr std::size_t ranks_kept_apart = 16;

std::vector<StackTime> merged(std::vector<StackTime> parts) {
  const auto key = [](const StackTime& stack) {
    return std::tuple(stack.rank, stack.path, stack.how, stack.caller, stack.inspection);
  };
  std::ranges::sort(parts, {}, key);
  std::vector<StackTime> stacks;
  for (const StackTime& part : parts) {
    if (!stacks.empty() && key(stacks.back()) == key(part))
      stacks.back().time += part.time;
    else
      stacks.push_back(part);
  }
  return stacks;
}

template <typename Item>
std::vector<Item> joined(std::vector<RankProfile>& ranks, std::vector<Item> Profile::*part) {
  std::vector<Item> all;
  for (RankProfile& rank : ranks) {
    const std::vector<Item> own = std::move(rank.*part);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

// The stacks take the place of the time between calls that they speak for.
void share_out(std::vector<StackTime>& critical, const Block& block, std::span<const RankProfile> ranks) {
  struct Sums {
    Time in_gaps{}, in_stacks{}, without_stack{};
    double shown() const { return part_of(in_stacks, in_stacks + without_stack); }
  };
  std::vector<std::array<Sums, 2>> sums(ranks.size());  // awake, and asleep
  const auto sums_of = [&](const StackTime& part) -> Sums& {
    return sums[part.rank - block.first_rank][part.is_asleep() ? 1 : 0];
  };
  for (const RankProfile& rank : ranks) {
    for (const StackTime& stack : rank.critical)
      (stack.how == Spending::unsampled ? sums_of(stack).without_stack : sums_of(stack).in_stacks) +=
          stack.time;
  }
  for (StackTime& part : critical) {
    if (is_in_call(part.how)) continue;
    sums_of(part).in_gaps += part.time;
    part.time -= scaled(part.time, sums_of(part).shown());
    part.how = Spending::unsampled;
  }
  for (const RankProfile& rank : ranks) {
    for (const StackTime& stack : rank.critical) {
      const Sums& own = sums_of(stack);
      if (stack.how != Spending::unsampled)
        critical.emplace_back(stack).time =
            scaled(own.in_gaps, part_of(stack.time, own.in_stacks + own.without_stack));
    }
  }
  std::erase_if(critical, [](const StackTime& part) { return part.time <= Time{}; });
  // So that sums do not depend on the number of workers.
  std::ranges::stable_sort(critical, {}, &StackTime::rank);
}

}  // namespace

Profile profile_of(Block& block, const Extent& extent, std::vector<StackTime>& critical) {
  const std::size_t stride = (block.job.ranks.size() + ranks_kept_apart - 1) / ranks_kept_apart;
  Rank busiest = no_rank;
  for (const Timeline& timeline : block.timelines) {
    if (timeline.figures.useful == extent.useful.most) busiest = std::min(busiest, timeline.rank());
  }
  busiest = all_reduce(block.exchange, busiest, std::ranges::min);
  std::vector<RankProfile> ranks(block.timelines.size());
  block.for_each_rank([&](Timeline& timeline, SiteTable&) {
    RankProfile& own = ranks[timeline.rank() - block.first_rank];
    if (!block.job.recorded_by_mpiwhy)
      own = regions_profile(block.job, timeline);
    else if (timeline.figures.sampled)
      own = sampled_profile(block.job, timeline, extent.last_init, block.has_gaps());
    if (timeline.rank() % stride == 0 || timeline.rank() == busiest) return;
    for (StackTime& stack : own.stacks) stack.rank = no_rank;
  });
  share_out(critical, block, ranks);
  Exchange& exchange = block.exchange;
  return {gather(exchange, joined(ranks, &Profile::functions)),
          gather(exchange, joined(ranks, &Profile::sleeps)),
          merged(gather(exchange, merged(joined(ranks, &Profile::stacks)))),
          merged(gather(exchange, merged(joined(ranks, &Profile::init_stacks)))),
          merged(gather(exchange, merged(joined(ranks, &Profile::call_stacks)))),
          merged(gather(exchange, merged(joined(ranks, &Profile::gpu_idle_stacks)))),
          merged(gather(exchange, merged(joined(ranks, &Profile::gpu_copy_stacks))))};
}

}  // namespace mpiwhy
