#include "formats/otf2/definition_records.hpp"

#include "formats/base/archive_names.hpp"
#include "formats/otf2/library.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

using Records = DefinitionRecords;
using Id = Records::Id;

// Calls `store` with the records and the callback's leading arguments.
template <auto store, typename... Arguments>
OTF2_CallbackCode on_definition(void* records, Arguments... arguments) {
  return guarded<Records>(records, [&](Records& self) { store(self, arguments...); });
}

void store_clock(Records& r, std::uint64_t resolution, std::uint64_t offset, std::uint64_t, std::uint64_t) {
  r.definitions.references.nanoseconds_per_tick = resolution == 0 ? 0 : 1e9 / static_cast<double>(resolution);
  r.definitions.references.first_tick = offset;
}

void store_string(Records& r, Id id, const char* text) {
  r.definitions.references.string.set(id, r.definitions.strings.size());
  r.definitions.strings.emplace_back(text);
}

void store_tree_node(Records& r, Id id, Id name, Id kind, Id parent) { r.tree[id] = {name, kind, parent}; }

void store_domain(Records& r, Id node, OTF2_SystemTreeDomain domain) {
  if (domain == OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY) r.shared_memory_nodes.insert(node);
}

void store_process(Records& r, Id id, Id, OTF2_LocationGroupType, Id node, Id) {
  r.tree_node_of_process[id] = node;
}

void store_thread(Records& r, std::uint64_t id, Id, OTF2_LocationType type, std::uint64_t events,
                  Id process) {
  if (type == OTF2_LOCATION_TYPE_CPU_THREAD) r.threads.push_back({{id, events}, process});
}

void store_property(Records& r, Id process, Id name, OTF2_Type type, OTF2_AttributeValue value) {
  if (type == OTF2_TYPE_STRING) r.properties.push_back({process, name, value.stringRef});
}

void store_region(Records& r, Id id, Id name, Id, Id, OTF2_RegionRole role, OTF2_Paradigm paradigm,
                  OTF2_RegionFlag, Id file, std::uint32_t, std::uint32_t) {
  if (!r.regions.emplace(id, Records::Region{name, paradigm, role, file}).second) ++r.definitions.duplicates;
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

void store_communicator(Records& r, Id id, Id, Id group, Id, OTF2_CommFlag) {
  r.communicators[id] = {group, std::nullopt};
}

void store_inter_communicator(Records& r, Id id, Id, Id first, Id second, Id, OTF2_CommFlag) {
  r.communicators[id] = {first, second};
}

void store_window(Records& r, Id id, Id, Id communicator, OTF2_RmaWinFlag) { r.windows[id] = communicator; }

void store_io_paradigm(Records& r, OTF2_IoParadigmRef id, Id identification, Id, OTF2_IoParadigmClass,
                       OTF2_IoParadigmFlag, std::uint8_t, const OTF2_IoParadigmProperty*, const OTF2_Type*,
                       const OTF2_AttributeValue*) {
  r.io_paradigm_names[id] = identification;
}

void store_file(Records& r, Id id, Id, Id, OTF2_IoParadigmRef paradigm, OTF2_IoHandleFlag, Id communicator,
                Id) {
  r.files[id] = {communicator, paradigm};
}

void store_attribute(Records& r, Id id, Id name, Id, OTF2_Type) { r.attribute_names[id] = name; }

void store_metric_member(Records& r, Id id, Id name, Id, OTF2_MetricType, OTF2_MetricMode, OTF2_Type,
                         OTF2_Base, std::int64_t, Id) {
  r.metric_member_names[id] = name;
}

void store_metric_class(Records& r, Id id, std::uint8_t size, const Id* members, OTF2_MetricOccurrence,
                        OTF2_RecorderKind) {
  if (size >= archive::sample_field_count) r.first_metric_members[id] = members[0];
}

void store_source(Records& r, Id id, Id file, std::uint32_t line) { r.sources[id] = {file, line}; }

void store_context(Records& r, Id id, Id region, Id source, Id) {
  r.definitions.references.region_of_context.set(id, region);
  r.region_of_source.emplace(source, region);
}

}  // namespace

const std::string& DefinitionRecords::text(Id string) const {
  static const std::string undefined;
  const auto index = definitions.references.string.find(string);
  return index ? definitions.strings[*index] : undefined;
}

void read_records(OTF2_Reader* reader, DefinitionRecords& records) {
  const auto file = std::filesystem::path(records.definitions.anchor).replace_extension(".def");
  require_whole(file);
  OTF2_GlobalDefReader* definitions = OTF2_Reader_GetGlobalDefReader(reader);
  if (definitions == nullptr) fail(file);

  const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, void (*)(OTF2_GlobalDefReaderCallbacks*)> owner(
      OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
  auto* on = owner.get();
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(on, on_definition<store_clock>);
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(on, on_definition<store_string>);
  OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(on, on_definition<store_tree_node>);
  OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeDomainCallback(on, on_definition<store_domain>);
  OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(on, on_definition<store_process>);
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(on, on_definition<store_thread>);
  OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(on, on_definition<store_property>);
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(on, on_definition<store_region>);
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(on, on_definition<store_group>);
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(on, on_definition<store_communicator>);
  OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(on, on_definition<store_inter_communicator>);
  OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(on, on_definition<store_window>);
  OTF2_GlobalDefReaderCallbacks_SetIoParadigmCallback(on, on_definition<store_io_paradigm>);
  OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback(on, on_definition<store_file>);
  OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(on, on_definition<store_attribute>);
  OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(on, on_definition<store_metric_member>);
  OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(on, on_definition<store_metric_class>);
  OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(on, on_definition<store_source>);
  OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(on, on_definition<store_context>);
  check(OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, on, &records), file);

  std::uint64_t count = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count);
  if (records.failure) std::rethrow_exception(records.failure);
  check(code, file);
}

}  // namespace mpiwhy::formats::otf2
