#include "formats/convert/definitions.hpp"

#include <set>

namespace mpiwhy::formats::convert {

Definitions::Definitions(std::uint32_t rank_count) : ranks(rank_count) { strings[""]; }

void Definitions::add(RankSummary summary) {
  Rank& rank = ranks.at(summary.rank);
  rank.host = hosts[summary.host];
  rank.clock = clocks.add(summary);
  rank.locations = summary.locations;
  rank.strings = {strings[summary.program]};
  programs.insert(summary.program);
  job = summary.job;
  rank.communicators = communicators.add(summary);
  has_every_message &= summary.ending == journal::Ending::finalized && summary.stop == journal::Stop::none &&
                       !summary.paused && summary.damage.empty();
  for (const auto& [name, value] : summary.properties)
    rank.properties.emplace_back(strings[name], strings[value]);
  for (const RankRegion& region : summary.regions)
    rank.regions.push_back(regions[{strings[region.name], region.role}]);
  for (const auto& path : summary.paths) rank.paths.push_back(context_of(path, summary.modules));
  for (const auto& missing : summary.sample_layouts)
    rank.metrics.push_back(sample_layouts[missing.to_ulong()]);
  for (const auto& members : summary.groups)
    rank.groups.push_back(first_other_group + groups[{members.begin(), members.end()}]);
  for (const RankResource& window : summary.windows) {
    rank.windows.push_back(window_ids_[window.identity]);
    if (rank.windows.back() == windows.size())
      windows.push_back({rank.communicators[window.communicator], no_id});
  }
  for (const RankResource& file : summary.files) {
    rank.files.push_back(file_ids_[file.identity]);
    if (rank.files.back() == files.size())
      files.push_back({rank.communicators[file.communicator], file_names[strings[file.name]]});
  }
  for (const std::vector<Peer>& peers : summary.awaited) {
    auto& awaited = rank.awaited.emplace_back();
    for (const auto [communicator, peer] : peers) {
      if (peer == journal::any_source)
        awaited.push_back({no_id, false, peer});
      else
        awaited.push_back(
            {rank.communicators[communicator], summary.communicators[communicator].in_second_group, peer});
    }
  }
}

Id Definitions::context_of(const std::vector<journal::Frame>& path,
                           const std::vector<journal::Module>& modules) {
  const auto outermost = std::find_if(path.begin() + 1, path.end(), [&](const journal::Frame& frame) {
    return journal::ends_call_paths(modules[frame.module].path);
  });
  Id context = no_id;
  for (auto own = std::reverse_iterator(outermost); own != path.rend(); ++own) {
    const journal::Module& module = modules[own->module];
    const journal::Frame frame{module_ids_[{module.path, module.file.file_bytes, module.file.modified_s}],
                               own->offset};
    if (frame.module == symbols_.size()) symbols_.emplace_back(module);
    const Id parent = context;
    context = context_ids_[{parent, frame}];
    if (context < contexts.size()) continue;
    const auto [place, is_new] = places_.try_emplace(frame);
    if (is_new) {
      const SourcePlace source = symbols_[frame.module].place_of_call(frame.offset);
      place->second = {no_id, regions[{strings[source.function]}], strings[source.file], source.line};
    }
    contexts.emplace_back(place->second).parent = parent;
  }
  return context;
}

std::string Definitions::awaited_text(std::uint32_t rank, const std::vector<AwaitedPeer>& peers) const {
  std::set<std::uint64_t> world_ranks;
  for (const AwaitedPeer& peer : peers) {
    if (peer.rank == journal::any_source) return "any";
    world_ranks.insert(communicators.world_rank(peer.communicator, peer.from_second_group, rank, peer.rank));
  }
  std::string text;
  for (const std::uint64_t world_rank : world_ranks)
    text += (text.empty() ? "" : ",") + std::to_string(world_rank);
  return text;
}

void Definitions::complete() {
  for (std::uint32_t number = 0; number < ranks.size(); ++number) {
    Rank& rank = ranks[number];
    if (rank.host != no_id) continue;
    missing_ranks.push_back(number);
    rank.locations = {{0, 0}};
    rank.properties = {{strings[std::string(archive::property::ending)], strings["missing"]}};
    has_every_message = false;
  }
  communicators.fill_gaps(missing_ranks);
  for (std::uint32_t number = 0; number < ranks.size(); ++number) {
    for (const auto& peers : ranks[number].awaited)
      ranks[number].strings.push_back(strings[awaited_text(number, peers)]);
  }
  clocks.align();
}

}  // namespace mpiwhy::formats::convert
