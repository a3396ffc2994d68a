#include "formats/otf2/definitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

#include "formats/base/input_error.hpp"
#include "formats/otf2/anchor.hpp"
#include "formats/otf2/definition_records.hpp"
#include "formats/otf2/library.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

void read_anchor(OTF2_Reader* reader, Definitions& definitions) {
  char* text = nullptr;
  if (OTF2_Reader_GetProperty(reader, archive::version_property, &text) != OTF2_SUCCESS) return;
  definitions.format_version = std::atoi(text);
  std::free(text);
  if (definitions.format_version > archive::version) {
    throw InputError(
        definitions.anchor,
        fmt::format("written by a newer mpiwhy (format {}; this one reads up to {}); upgrade mpiwhy",
                    *definitions.format_version, archive::version));
  }
}

// The nearest node above a process that is marked as a host.
std::optional<std::uint32_t> marked_host(const DefinitionRecords& records, std::uint32_t node) {
  for (std::size_t depth = 0; depth < records.tree.size() && records.tree.contains(node); ++depth) {
    const auto& [name, kind, parent] = records.tree.at(node);
    if (records.shared_memory_nodes.contains(node) || records.text(kind) == "node") return node;
    node = parent;
  }
  return std::nullopt;
}

void resolve_ranks(DefinitionRecords& records, Definitions& definitions) {
  if (records.main_threads.empty()) throw InputError(definitions.anchor, "the trace has no MPI ranks");
  std::unordered_map<std::uint64_t, Rank> rank_of_thread;
  for (Rank rank = 0; rank < records.main_threads.size(); ++rank)
    rank_of_thread[records.main_threads[rank]] = rank;

  definitions.ranks.resize(records.main_threads.size());
  std::vector<std::uint32_t> nodes(definitions.ranks.size(), OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  IdMap rank_of_process;
  for (const auto& thread : records.threads) {
    const auto main = rank_of_thread.find(thread.location.id);
    if (main == rank_of_thread.end()) continue;
    rank_of_process.set(thread.process, main->second);
    definitions.ranks[main->second].threads.push_back(thread.location);
    nodes[main->second] = records.tree_node_of_process[thread.process];
  }
  for (const auto& thread : records.threads) {
    const auto rank = rank_of_process.find(thread.process);
    if (rank && !rank_of_thread.contains(thread.location.id)) {
      definitions.ranks[*rank].threads.push_back(thread.location);
    }
  }
  resolve_devices(records, rank_of_process, definitions);
  const IdMap& strings = definitions.references.string;
  for (const auto& property : records.properties) {
    const auto rank = rank_of_process.find(property.owner);
    const auto name = strings.find(property.name);
    const auto value = strings.find(property.value);
    if (rank && name && value) definitions.ranks[*rank].properties.emplace_back(*name, *value);
  }

  std::map<std::uint32_t, std::uint32_t> host_of_node;
  bool marked = false;
  for (Rank rank = 0; rank < definitions.ranks.size(); ++rank) {
    // A rank that left no record has no known host either; it must not count as one more.
    if (definitions.property(rank, archive::property::ending) == "missing") continue;
    const auto host = marked_host(records, nodes[rank]);
    marked = marked || host.has_value();
    const auto [entry, added] = host_of_node.emplace(host.value_or(nodes[rank]), definitions.hosts.size());
    if (added) definitions.hosts.push_back(records.text(records.tree[entry->first].name));
    definitions.ranks[rank].host = entry->second;
  }
  // A tree of one unmarked node is a placeholder.
  definitions.hosts_known = !definitions.hosts.empty() && (marked || records.tree.size() > 1);
  if (!definitions.hosts_known) definitions.hosts = {"unknown"};
}

void resolve_communicators(const DefinitionRecords& records, Definitions& definitions) {
  for (const Group& group : definitions.groups) {
    if (std::ranges::any_of(group.members, [&](Rank rank) { return rank >= definitions.ranks.size(); })) {
      throw InputError(definitions.anchor, "a communicator names a rank that the trace does not have");
    }
  }
  if (records.communicators.size() > most_communicators) {
    throw InputError(definitions.anchor, fmt::format("more than {} communicators", most_communicators));
  }
  References& references = definitions.references;
  for (const auto& [id, groups] : records.communicators) {
    const auto first = records.groups.find(groups.first);
    if (!first) continue;
    Communicator communicator{*first, groups.second ? records.groups.find(*groups.second) : std::nullopt};
    if (communicator.second_group) {
      communicator.sorted_first_group = definitions.groups[*first].members;
      std::ranges::sort(communicator.sorted_first_group);
    }
    references.communicator.set(id, definitions.communicators.size());
    definitions.communicators.push_back(std::move(communicator));
  }
  for (const auto& [id, communicator] : records.windows)
    references.communicator_of_window.set(id, communicator);
  for (const auto& [id, file] : records.files) {
    const auto paradigm = records.io_paradigm_names.find(file.paradigm);
    if (paradigm != records.io_paradigm_names.end() && records.text(paradigm->second) == "MPI-IO") {
      references.communicator_of_file.set(id, file.communicator);
      const auto name = records.file_names.find(file.file);
      if (const auto text =
              name == records.file_names.end() ? std::nullopt : references.string.find(name->second))
        references.name_of_file.set(id, *text);
    }
  }
}

void resolve_extensions(DefinitionRecords& records, References& references) {
  for (const auto& [id, name] : records.attribute_names) {
    const std::string& text = records.text(name);
    if (text == archive::attribute::call_site) references.call_site = id;
    if (text == archive::attribute::folded_calls) references.folded_calls = id;
    if (text == archive::attribute::folded_ticks) references.folded_ticks = id;
    if (text == archive::attribute::handshake) references.handshake = id;
    if (text == archive::attribute::abandoned) references.abandoned = id;
    if (text == archive::attribute::collective_number) references.collective_number = id;
    if (text == archive::attribute::unfinished) references.unfinished = id;
    for (std::size_t field = 0; field < references.inspection.size(); ++field) {
      if (text == archive::attribute::inspection[field]) references.inspection[field] = id;
    }
  }
  for (const auto& [id, members] : records.metric_classes) {
    std::vector<std::string_view> names;
    for (const auto member : members)
      names.emplace_back(
          records.text(records.metric_member_names.try_emplace(member, OTF2_UNDEFINED_STRING).first->second));
    // Later releases may add members at the end.
    if (std::ranges::mismatch(archive::code_metrics, names).in1 == archive::code_metrics.end())
      references.code_metric = id;
    SampleLayout layout{.missing = archive::SampleFields().set()};
    for (const std::string_view name : names) {
      const auto& known = archive::sample_metrics;
      const unsigned field = layout.fields.emplace_back(std::ranges::find(known, name) - known.begin());
      if (field < known.size()) layout.missing.reset(field);
    }
    if (!layout.missing.all()) references.sample_layouts[id] = layout;
  }
}

}  // namespace

std::optional<std::string_view> Definitions::property(Rank rank, std::string_view name) const {
  for (const auto& [key, value] : ranks[rank].properties) {
    if (strings[key] == name) return strings[value];
  }
  return std::nullopt;
}

std::vector<std::pair<std::string_view, std::string_view>> Definitions::properties(
    Rank rank, std::string_view prefix) const {
  std::vector<std::pair<std::string_view, std::string_view>> found;
  for (const auto& [key, value] : ranks[rank].properties) {
    const std::string_view name = strings[key];
    if (name.starts_with(prefix)) found.emplace_back(name.substr(prefix.size()), strings[value]);
  }
  return found;
}

std::filesystem::path Definitions::file_of(const Location& location, std::string_view extension) const {
  // As text, since each operation on a path takes all of it apart again.
  const std::string_view name = anchor.native();
  return fmt::format("{}/{}.{}", name.substr(0, name.size() - anchor.extension().native().size()),
                     location.id, extension);
}

Definitions read_definitions(const std::filesystem::path& trace) {
  Definitions definitions;
  definitions.anchor = find_anchor(trace);
  const Reader reader = open_reader(definitions.anchor);
  read_anchor(reader.get(), definitions);
  DefinitionRecords records{definitions};
  read_records(reader.get(), records);
  if (definitions.references.nanoseconds_per_tick == 0) {
    throw InputError(definitions.anchor, "the trace's clock has no resolution");
  }
  resolve_ranks(records, definitions);
  resolve_code(records, definitions);
  resolve_communicators(records, definitions);
  resolve_extensions(records, definitions.references);
  return definitions;
}

}  // namespace mpiwhy::formats::otf2
