#include "formats/convert/definitions/definitions.hpp"

#include <set>

#include "formats/convert/events/archive_writer.hpp"

namespace mpiwhy::formats::convert {

constexpr std::size_t longest_text = 200'000;  // a definition must fit in a chunk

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
  std::vector<Id> libraries;
  for (const journal::Module& module : summary.modules) libraries.push_back(library_id(module));
  if (summary.lists_all_modules)
    rank.properties.emplace_back(strings[std::string(archive::property::libraries)],
                                 strings[libraries_text(libraries)]);
  for (const auto& path : summary.paths) rank.paths.push_back(context_of(path, summary, libraries));
  for (const auto& [region, path, total] : summary.totals)
    totals_[{strings[summary.regions[region].name], path == no_id ? no_id : rank.paths[path]}] += total;
  rank.metrics = {code_metric};
  for (const auto& missing : summary.sample_layouts)
    rank.metrics.push_back(code_metric + 1 + sample_layouts[missing.to_ulong()]);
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
  const auto known = [&](Peer peer) -> KnownPeer {
    if (peer.rank == journal::any_source) return {no_id, false, peer.rank};
    return {rank.communicators[peer.communicator], summary.communicators[peer.communicator].in_second_group,
            peer.rank};
  };
  for (const std::vector<Peer>& peers : summary.awaited)
    std::ranges::transform(peers, std::back_inserter(rank.awaited.emplace_back()), known);
  for (const auto& [peer, bytes] : summary.collective_peers)
    rank.collective_peers.emplace_back(known(peer), bytes);
}

Id Definitions::library_id(const journal::Module& module) {
  const Id id = module_ids_[{module.path, module.file.file_bytes, module.file.modified_s}];
  if (id == libraries_.size()) libraries_.push_back({module});
  return id;
}

// Sorted, so that ranks share the string.
std::string Definitions::libraries_text(const std::vector<Id>& ids) {
  std::string text;
  for (const Id id : std::set(ids.begin(), ids.end())) {
    Library& library = libraries_[id];
    if (!library.build_id) library.build_id = build_id_of(library.module);
    if (text.size() < longest_text) text += *library.build_id + ' ' + library.module.path + '\n';
  }
  return text;
}

const std::vector<Definitions::Context>& Definitions::contexts_of(journal::Frame frame) {
  const auto [entry, is_new] = frames_.try_emplace(frame);
  if (!is_new) return entry->second;
  std::vector<NamedFrame> named;
  if (frame.module == named_module) {
    const Place& place = named_places_.key(frame.offset);
    named = {{place, {place.library == archive::script_library ? place.file : ""}}};
  } else {
    Library& library = libraries_[frame.module];
    Symbols& symbols = library.symbols ? *library.symbols : library.symbols.emplace(library.module);
    named = (frame.offset & whole_function) != 0
                ? std::vector<NamedFrame>{{symbols.place_of_function(frame.offset & ~whole_function)}}
                : symbols.frames_of_call(frame.offset);
  }
  for (; !named.empty(); named.pop_back()) {
    const auto& [place, declared, is_inlined] = named.back();
    const Region region{strings[place.caller],  std::nullopt,  strings[place.library],
                        strings[declared.file], declared.line, is_inlined};
    entry->second.push_back({no_id, regions[region], strings[place.file], place.line});
  }
  return entry->second;
}

Id Definitions::context_of(const std::vector<journal::Frame>& path, const RankSummary& summary,
                           const std::vector<Id>& libraries) {
  std::vector<const std::vector<Context>*> frames;
  const auto is_scripts = [&](journal::Frame frame) {
    return frame.module == named_module &&
           summary.named_places[frame.offset].library == archive::script_library;
  };
  // A script's frames stand for those of the interpreter's loop, and for all that led to it.
  bool is_past_loop = false;
  for (const journal::Frame own : path) {
    if (is_past_loop && !is_scripts(own)) continue;
    frames.push_back(
        &contexts_of(own.module == named_module
                         ? journal::Frame{named_module, named_places_[summary.named_places[own.offset]]}
                         : journal::Frame{libraries[own.module], own.offset}));
    is_past_loop = is_past_loop ||
                   (is_scripts(path.back()) && strings.key(regions.key(frames.back()->front().region).name) ==
                                                   "_PyEval_EvalFrameDefault");
  }
  Id parent = no_id;
  for (; !frames.empty(); frames.pop_back()) {
    for (const Context& frame : *frames.back()) {
      const Id context = context_ids_[{parent, frame.region, frame.file, frame.line}];
      if (context == contexts.size()) contexts.emplace_back(frame).parent = parent;
      parent = context;
    }
  }
  return parent;
}

std::string Definitions::awaited_text(std::uint32_t rank, const std::vector<KnownPeer>& peers) const {
  std::set<std::uint64_t> world_ranks;
  for (const KnownPeer& peer : peers) {
    if (peer.rank == journal::any_source) return "any";
    world_ranks.insert(communicators.world_rank(peer.communicator, peer.from_second_group, rank, peer.rank));
  }
  std::string text;
  for (const std::uint64_t world_rank : world_ranks)
    text += (text.empty() ? "" : ",") + std::to_string(world_rank);
  return text;
}

// The heaviest are listed, so that the archive does not grow with the square of the ranks.
std::string Definitions::collective_peers_text(std::uint32_t rank) const {
  constexpr std::size_t most_listed = 128;
  std::map<std::uint64_t, std::uint64_t> by_rank;
  std::uint64_t unlisted = 0;
  for (const auto& [peer, bytes] : ranks[rank].collective_peers) {
    (peer.rank == journal::any_source
         ? unlisted
         : by_rank[communicators.world_rank(peer.communicator, peer.from_second_group, rank, peer.rank)]) +=
        bytes;
  }
  std::vector<std::pair<std::uint64_t, std::uint64_t>> peers(by_rank.begin(), by_rank.end());
  std::ranges::stable_sort(peers, std::greater(), [](const auto& entry) { return entry.second; });
  std::string text;
  for (std::size_t i = 0; i < peers.size(); ++i) {
    if (i < most_listed)
      text += std::to_string(peers[i].first) + ' ' + std::to_string(peers[i].second) + ' ';
    else
      unlisted += peers[i].second;
  }
  return text + "-1 " + std::to_string(unlisted);
}

void Definitions::add_site_totals() {
  std::vector<std::string> texts;
  for (const auto& [site, total] : totals_) {
    if (texts.empty() || texts.back().size() > longest_text) texts.emplace_back();
    texts.back() += strings.key(site.first) + ' ' + std::to_string(site.second) + ' ' + text_of(total) + '\n';
  }
  for (std::size_t part = 0; part < texts.size(); ++part) {
    const Id name = strings[std::string(archive::property::site_totals_prefix) + std::to_string(part)];
    ranks[0].properties.emplace_back(name, strings[texts[part]]);
  }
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
  add_site_totals();
  communicators.fill_gaps(missing_ranks);
  for (std::uint32_t number = 0; number < ranks.size(); ++number) {
    for (const auto& peers : ranks[number].awaited)
      ranks[number].strings.push_back(strings[awaited_text(number, peers)]);
    if (!ranks[number].collective_peers.empty())
      ranks[number].properties.emplace_back(strings[std::string(archive::property::collective_peers)],
                                            strings[collective_peers_text(number)]);
  }
  clocks.align();
}

}  // namespace mpiwhy::formats::convert
