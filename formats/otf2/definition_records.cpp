#include "formats/otf2/definition_records.hpp"

#include "formats/otf2/input_file.hpp"
#include "formats/otf2/library.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

using Records = DefinitionRecords;
using Id = Records::Id;

using Callbacks = OTF2_GlobalDefReaderCallbacks;

// `Store` takes the records and the callback's arguments.
template <typename Store, typename... Arguments>
void keep(Callbacks* on, OTF2_ErrorCode (*set)(Callbacks*, OTF2_CallbackCode (*)(void*, Arguments...)),
          Store) {
  set(on, [](void* records, Arguments... arguments) {
    return guarded<Records>(records, [&](Records& r) { Store()(r, arguments...); });
  });
}

void store_group(Records& r, Id id, Id, OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                 std::uint32_t size, const std::uint64_t* members) {
  if (paradigm != OTF2_PARADIGM_MPI) return;
  if (r.groups.find(id)) ++r.definitions.duplicates;
  Group group{.self = type == OTF2_GROUP_TYPE_COMM_SELF,
              .world_ranks = (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0};
  group.members.assign(members, members + size);
  if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) {
    r.main_threads.assign(members, members + size);
    for (Rank rank = 0; rank < size; ++rank) group.members[rank] = rank;
  }
  r.groups.set(id, r.definitions.groups.size());
  r.definitions.groups.push_back(std::move(group));
}

void keep_all(Callbacks* on) {
#define KEEP(Record, ...) keep(on, OTF2_GlobalDefReaderCallbacks_Set##Record##Callback, __VA_ARGS__)
  KEEP(Unknown, [](Records& r) { ++r.definitions.unknown_records; });
  KEEP(ClockProperties, [](Records& r, std::uint64_t resolution, std::uint64_t offset, auto...) {
    r.definitions.references.nanoseconds_per_tick =
        resolution == 0 ? 0 : 1e9 / static_cast<double>(resolution);
    r.definitions.references.first_tick = offset;
  });
  KEEP(String, [](Records& r, Id id, const char* text) {
    r.definitions.references.string.set(id, r.definitions.strings.size());
    r.definitions.strings.emplace_back(text);
  });
  KEEP(SystemTreeNode, [](Records& r, Id id, Id name, Id kind, Id parent) {
    r.tree[id] = {name, kind, parent};
  });
  KEEP(SystemTreeNodeDomain, [](Records& r, Id node, auto domain) {
    if (domain == OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY) r.shared_memory_nodes.insert(node);
    if (domain == OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE) r.device_nodes.insert(node);
  });
  KEEP(SystemTreeNodeProperty, [](Records& r, Id node, Id name, auto type, auto value) {
    if (type == OTF2_TYPE_STRING) r.node_properties.push_back({node, name, value.stringRef});
  });
  KEEP(LocationGroup, [](Records& r, Id id, Id, auto type, Id node, Id creator) {
    r.tree_node_of_process[id] = node;
    if (type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR) r.creator_of_group[id] = creator;
  });
  KEEP(Location, [](Records& r, auto id, Id name, auto type, auto events, Id process) {
    if (type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM) r.streams.push_back({{id, events}, name, process});
    if (type == OTF2_LOCATION_TYPE_CPU_THREAD) r.threads.push_back({{id, events}, process});
  });
  KEEP(LocationGroupProperty, [](Records& r, Id process, Id name, auto type, auto value) {
    if (type == OTF2_TYPE_STRING) r.properties.push_back({process, name, value.stringRef});
  });
  KEEP(Region, [](Records& r, Id id, Id name, Id, Id description, auto role, auto paradigm, auto, Id file,
                  std::uint32_t line, auto) {
    if (!r.regions.emplace(id, Records::Region{name, paradigm, role, file, description, line}).second)
      ++r.definitions.duplicates;
  });
  KEEP(Group, [](auto&... arguments) { store_group(arguments...); });
  KEEP(Comm, [](Records& r, Id id, Id, Id group, auto...) { r.communicators[id] = {group, std::nullopt}; });
  KEEP(InterComm, [](Records& r, Id id, Id, Id one, Id other, auto...) {
    r.communicators[id] = {one, other};
  });
  KEEP(RmaWin, [](Records& r, Id id, Id, Id communicator, auto) { r.windows[id] = communicator; });
  KEEP(IoParadigm, [](Records& r, Id id, Id name, auto...) { r.io_paradigm_names[id] = name; });
  KEEP(IoHandle, [](Records& r, Id id, Id, Id file, Id paradigm, auto, Id communicator, Id) {
    r.files[id] = {file, paradigm, communicator};
  });
  KEEP(IoRegularFile, [](Records& r, Id id, Id name, Id) { r.file_names[id] = name; });
  KEEP(Attribute, [](Records& r, Id id, Id name, auto...) { r.attribute_names[id] = name; });
  KEEP(MetricMember, [](Records& r, Id id, Id name, auto...) { r.metric_member_names[id] = name; });
  KEEP(MetricClass, [](Records& r, Id id, auto size, const Id* members, auto...) {
    r.metric_classes[id].assign(members, members + size);
  });
  KEEP(SourceCodeLocation, [](Records& r, Id id, Id file, auto line) { r.sources[id] = {file, line}; });
  KEEP(CallingContext, [](Records& r, Id id, Id region, Id source, Id parent) {
    r.definitions.references.region_of_context.set(id, region);
    r.source_of_context[id] = source;
    r.callers.try_emplace(source, region, parent);
  });
#undef KEEP
}

}  // namespace

const std::string& DefinitionRecords::text(Id string) const {
  static const std::string undefined;
  const auto index = definitions.references.string.find(string);
  return index ? definitions.strings[*index] : undefined;
}

void read_records(OTF2_Reader* reader, DefinitionRecords& records) {
  const auto file = std::filesystem::path(records.definitions.anchor).replace_extension(".def");
  InputFile(file).require_whole();
  OTF2_GlobalDefReader* definitions = OTF2_Reader_GetGlobalDefReader(reader);
  if (definitions == nullptr) fail(file);

  const Owned<Callbacks> on(OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
  keep_all(on.get());
  check(OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, on.get(), &records), file);
  std::uint64_t count = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count);
  if (records.failure) std::rethrow_exception(records.failure);
  check(code, file);
}

}  // namespace mpiwhy::formats::otf2
