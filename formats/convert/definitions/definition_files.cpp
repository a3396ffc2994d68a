// Writes the merged definitions in Score-P's conventions.

#include <numeric>

#include "formats/convert/definitions/definitions.hpp"
#include "formats/convert/events/archive_writer.hpp"
#include "formats/convert/events/event_file.hpp"
#include "formats/folder/layout.hpp"

namespace mpiwhy::formats::convert {
namespace {

OTF2_RegionRole otf2_role(journal::Role role) {
  switch (role) {
    using enum journal::Role;
    case point_to_point: return OTF2_REGION_ROLE_POINT2POINT;
    case barrier: return OTF2_REGION_ROLE_BARRIER;
    case one_to_all: return OTF2_REGION_ROLE_COLL_ONE2ALL;
    case all_to_one: return OTF2_REGION_ROLE_COLL_ALL2ONE;
    case all_to_all: return OTF2_REGION_ROLE_COLL_ALL2ALL;
    case other_collective: return OTF2_REGION_ROLE_COLL_OTHER;
    case one_sided: return OTF2_REGION_ROLE_RMA;
    case atomic: return OTF2_REGION_ROLE_ATOMIC;
    case allocation: return OTF2_REGION_ROLE_ALLOCATE;
    case file_data: return OTF2_REGION_ROLE_FILE_IO;
    case file_metadata: return OTF2_REGION_ROLE_FILE_IO_METADATA;
    default: return OTF2_REGION_ROLE_FUNCTION;
  }
}

std::string_view unit_of(unsigned sample_field) {
  switch (sample_field) {
    case archive::thread_cpu_ns:
    case archive::run_queue_ns:
    case archive::process_cpu_ns:
    case archive::storage_wait_ns:
    case archive::system_ns:
    case archive::probe_ns:
    case archive::children_cpu_ns: return "s";
    case archive::io_bytes:
    case archive::written_bytes: return "bytes";
    default: return "#";
  }
}

auto mappings_of(const Definitions::Rank& rank) {
  return std::array{std::pair{OTF2_MAPPING_STRING, &rank.strings},
                    std::pair{OTF2_MAPPING_REGION, &rank.regions},
                    std::pair{OTF2_MAPPING_GROUP, &rank.groups},
                    std::pair{OTF2_MAPPING_METRIC, &rank.metrics},
                    std::pair{OTF2_MAPPING_COMM, &rank.communicators},
                    std::pair{OTF2_MAPPING_RMA_WIN, &rank.windows},
                    std::pair{OTF2_MAPPING_IO_HANDLE, &rank.files},
                    std::pair{OTF2_MAPPING_SOURCE_CODE_LOCATION, &rank.paths}};
}

// A record must fit in a chunk, and a large chunk makes every reader slow.
std::uint64_t largest_definition_bytes(const Definitions& definitions) {
  std::size_t longest_list = definitions.ranks.size();
  for (const Definitions::Rank& rank : definitions.ranks) {
    for (const auto& [type, ids] : mappings_of(rank)) longest_list = std::max(longest_list, ids->size());
  }
  return 10 * longest_list + 1024;
}

void write_local_definitions(const Definitions& definitions, const std::string& stage) {
  const std::uint64_t largest = largest_definition_bytes(definitions);
  for (std::uint32_t number = 0; number < definitions.ranks.size(); ++number) {
    // One archive for each rank, because the library searches a list of all its locations for each new one.
    const Definitions::Rank& rank = definitions.ranks[number];
    ArchiveWriter archive(stage, ArchiveWriter::Share::part, largest);
    if (rank.host == no_id) EventFile(folder::event_file(stage, number)).close();
    archive.check(OTF2_Archive_OpenDefFiles(archive.get()));
    for (const RankLocation& location : rank.locations) {
      auto* writer =
          archive.check(OTF2_Archive_GetDefWriter(archive.get(), location_id(number, location.thread)));
      for (const auto& [type, ids] : mappings_of(rank)) {
        // Null if the mapping changes nothing.
        const std::unique_ptr<OTF2_IdMap, decltype(&OTF2_IdMap_Free)> map(
            ids->empty() ? nullptr : OTF2_IdMap_CreateFromUint32Array(ids->size(), ids->data(), true),
            &OTF2_IdMap_Free);
        if (map) archive.check(OTF2_DefWriter_WriteMappingTable(writer, type, map.get()));
      }
      for (const auto [time, offset] : definitions.clocks.offsets(rank.clock))
        archive.check(OTF2_DefWriter_WriteClockOffset(writer, time, offset, 0));
      archive.check(OTF2_Archive_CloseDefWriter(archive.get(), writer));
    }
    archive.check(OTF2_Archive_CloseDefFiles(archive.get()));
    archive.close();
  }
}

class GlobalDefinitions {
 public:
  GlobalDefinitions(Definitions& definitions, const std::string& folder)
      : all_(definitions),
        archive_(folder, ArchiveWriter::Share::head, largest_definition_bytes(definitions)),
        writer_(archive_.check(OTF2_Archive_GetGlobalDefWriter(archive_.get()))) {}

  void write_all() {
    archive_.check(OTF2_Archive_SetCreator(archive_.get(), "mpiwhy " MPIWHY_VERSION));
    archive_.check(OTF2_Archive_SetProperty(archive_.get(), archive::version_property,
                                            std::to_string(archive::version).c_str(), true));
    archive_.check(OTF2_Archive_SetBoolProperty(archive_.get(), "OTF2::MPI_COMMUNICATION_COMPLETE",
                                                all_.has_every_message, true));
    archive_.check(OTF2_Archive_SetProperty(archive_.get(), archive::job_property,
                                            std::to_string(all_.job).c_str(), true));
    const Clocks& clocks = all_.clocks;
    put(OTF2_GlobalDefWriter_WriteClockProperties, clocks.ticks_per_second(), clocks.begin(),
        clocks.end() - clocks.begin(), clocks.realtime_at_begin());
    write_paradigms();
    write_system_tree();
    write_code();
    write_communicators();
    write_windows_and_files();
    write_attributes();
    write_metrics();
    archive_.close();
  }

 private:
  template <class Write, class... Arguments>
  void put(Write write, Arguments... arguments) {
    for (; written_strings_ < all_.strings.size(); ++written_strings_)
      archive_.check(OTF2_GlobalDefWriter_WriteString(writer_, written_strings_,
                                                      all_.strings.key(written_strings_).c_str()));
    archive_.check(write(writer_, arguments...));
  }
  Id text(std::string_view string) { return all_.strings[std::string(string)]; }

  void write_paradigms() {
    put(OTF2_GlobalDefWriter_WriteParadigm, OTF2_PARADIGM_MPI, text("MPI"), OTF2_PARADIGM_CLASS_PROCESS);
    put(OTF2_GlobalDefWriter_WriteParadigmProperty, OTF2_PARADIGM_MPI,
        OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, OTF2_TYPE_STRING,
        OTF2_AttributeValue{.stringRef = text("Comm ${id}")});
    put(OTF2_GlobalDefWriter_WriteParadigmProperty, OTF2_PARADIGM_MPI,
        OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE, OTF2_TYPE_STRING,
        OTF2_AttributeValue{.stringRef = text("Win ${id}")});
    put(OTF2_GlobalDefWriter_WriteIoParadigm, 0, text("MPI-IO"), text("MPI-IO"),
        OTF2_IO_PARADIGM_CLASS_PARALLEL, OTF2_IO_PARADIGM_FLAG_NONE, 0, nullptr, nullptr, nullptr);
  }

  void write_system_tree() {
    const Id unknown_host = all_.missing_ranks.empty() ? no_id : all_.hosts["unknown"];
    put(OTF2_GlobalDefWriter_WriteSystemTreeNode, 0, text("Linux"), text("machine"), no_id);
    put(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, 0, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    for (Id host = 0; host < all_.hosts.size(); ++host) {
      put(OTF2_GlobalDefWriter_WriteSystemTreeNode, host + 1, text(all_.hosts.key(host)), text("node"), 0);
      put(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, host + 1, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    }
    for (Id rank = 0; rank < all_.ranks.size(); ++rank) {
      const Id host = all_.ranks[rank].host;
      put(OTF2_GlobalDefWriter_WriteLocationGroup, rank, text("MPI Rank " + std::to_string(rank)),
          OTF2_LOCATION_GROUP_TYPE_PROCESS, 1 + (host == no_id ? unknown_host : host), no_id);
    }
    for (Id rank = 0; rank < all_.ranks.size(); ++rank) {
      for (const auto [thread, events] : all_.ranks[rank].locations) {
        put(OTF2_GlobalDefWriter_WriteLocation, location_id(rank, thread),
            text(thread == 0 ? "Master thread" : "Thread " + std::to_string(thread)),
            OTF2_LOCATION_TYPE_CPU_THREAD, events, rank);
      }
      for (const auto& [name, value] : all_.ranks[rank].properties)
        put(OTF2_GlobalDefWriter_WriteLocationGroupProperty, rank, name, OTF2_TYPE_STRING,
            OTF2_AttributeValue{.stringRef = value});
    }
  }

  void write_code() {
    for (Id id = 0; id < all_.regions.size(); ++id) {
      const auto [name, role, library, file, line, is_inlined] = all_.regions.key(id);
      put(OTF2_GlobalDefWriter_WriteRegion, id, name, name, library,
          is_inlined ? OTF2_RegionRole{OTF2_REGION_ROLE_CODE}
                     : otf2_role(role.value_or(journal::Role::plain)),
          role ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_SAMPLING, OTF2_REGION_FLAG_NONE,
          role        ? text("MPI")
          : file == 0 ? no_id
                      : file,
          line, 0);
    }
    // Scalasca looks for the region that a ProgramBegin stands for.
    Id region = all_.regions.size();
    for (const std::string& program : all_.programs) {
      put(OTF2_GlobalDefWriter_WriteRegion, region++, text(program.substr(program.rfind('/') + 1)),
          text(program), text(""), OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM,
          OTF2_REGION_FLAG_NONE, no_id, 0, 0);
    }
    for (Id id = 0; id < all_.contexts.size(); ++id)
      put(OTF2_GlobalDefWriter_WriteSourceCodeLocation, id, all_.contexts[id].file, all_.contexts[id].line);
    for (Id id = 0; id < all_.contexts.size(); ++id)
      put(OTF2_GlobalDefWriter_WriteCallingContext, id, all_.contexts[id].region, id,
          all_.contexts[id].parent);
  }

  void write_group(Id id, OTF2_GroupType type, const Communicators::Members& members) {
    put(OTF2_GlobalDefWriter_WriteGroup, id, text(""), type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
        members.size(), members.data());
  }

  void write_communicators() {
    const auto& communicators = all_.communicators.all();
    std::vector<std::array<Id, 2>> groups(communicators.size(), {Definitions::self_group, no_id});
    for (Id id = 0; id < communicators.size(); ++id) {
      const Communicators::Communicator& communicator = communicators[id];
      if (communicator.original != id) groups[id] = groups[communicator.original];
      for (const int side : {0, 1}) {
        if (!communicator.is_self && !communicator.groups[side].empty())
          groups[id][side] = Definitions::first_other_group + all_.groups[communicator.groups[side]];
      }
    }
    Communicators::Members locations(all_.ranks.size());
    std::iota(locations.begin(), locations.end(), 0);
    write_group(Definitions::all_locations_group, OTF2_GROUP_TYPE_COMM_LOCATIONS, locations);
    write_group(Definitions::self_group, OTF2_GROUP_TYPE_COMM_SELF, {});
    for (Id id = 0; id < all_.groups.size(); ++id)
      write_group(Definitions::first_other_group + id, OTF2_GROUP_TYPE_COMM_GROUP, all_.groups.key(id));
    for (Id id = 0; id < communicators.size(); ++id) {
      const Id name = text(communicators[id].name);
      const Id parent = communicators[id].parent;
      if (groups[id][1] == no_id)
        put(OTF2_GlobalDefWriter_WriteComm, id, name, groups[id][0], parent, OTF2_COMM_FLAG_NONE);
      else
        put(OTF2_GlobalDefWriter_WriteInterComm, id, name, groups[id][0], groups[id][1], parent,
            OTF2_COMM_FLAG_NONE);
    }
  }

  void write_windows_and_files() {
    for (Id id = 0; id < all_.windows.size(); ++id)
      put(OTF2_GlobalDefWriter_WriteRmaWin, id, text(""), all_.windows[id].communicator,
          OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    for (Id id = 0; id < all_.file_names.size(); ++id)
      put(OTF2_GlobalDefWriter_WriteIoRegularFile, id, all_.file_names.key(id), no_id);
    for (Id id = 0; id < all_.files.size(); ++id) {
      put(OTF2_GlobalDefWriter_WriteIoHandle, id, text(""), all_.files[id].file_name, 0,
          OTF2_IO_HANDLE_FLAG_NONE, all_.files[id].communicator, no_id);
    }
  }

  void write_attributes() {
    namespace attribute = archive::attribute;
    const auto define = [&](Attribute id, std::string_view name, std::string_view description,
                            OTF2_Type type) {
      put(OTF2_GlobalDefWriter_WriteAttribute, id, text(name), text(description), type);
    };
    define(call_site_id, attribute::call_site, "Source code location", OTF2_TYPE_SOURCE_CODE_LOCATION);
    define(folded_calls_id, attribute::folded_calls, "Failed polls that this region stands for",
           OTF2_TYPE_UINT64);
    define(folded_ticks_id, attribute::folded_ticks, "Clock ticks spent inside those polls",
           OTF2_TYPE_UINT64);
    define(unfinished_id, attribute::unfinished, "Ranks awaited by a call that never returned",
           OTF2_TYPE_STRING);
    define(abandoned_id, attribute::abandoned, "The program left this call before it returned",
           OTF2_TYPE_UINT64);
    define(handshake_id, attribute::handshake,
           "Communicator whose members make or free a handle in this call", OTF2_TYPE_COMM);
    define(collective_number_id, attribute::collective_number, "Earlier collectives on the same communicator",
           OTF2_TYPE_UINT64);
    for (Id field = 0; field < attribute::inspection.size(); ++field)
      put(OTF2_GlobalDefWriter_WriteAttribute, first_inspection_id + field,
          text(attribute::inspection[field]),
          text("What the machine code and the registers show of a sample"), OTF2_TYPE_UINT64);
  }

  void write_metrics() {
    const auto member = [&](Id id, std::string_view name, OTF2_MetricMode mode, std::string_view unit) {
      put(OTF2_GlobalDefWriter_WriteMetricMember, id, text(name), text(""), OTF2_METRIC_TYPE_OTHER, mode,
          OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, unit == "s" ? -9 : 0, text(unit));
    };
    for (Id field = 0; field < archive::sample_field_count; ++field) {
      member(field, archive::sample_metrics[field],
             field == archive::cpu || field == archive::probe_ns ? OTF2_METRIC_ABSOLUTE_POINT
                                                                 : OTF2_METRIC_ACCUMULATED_START,
             unit_of(field));
    }
    std::array<OTF2_MetricMemberRef, archive::code_field_count> code_members{};
    for (Id field = 0; field < code_members.size(); ++field) {
      code_members[field] = archive::sample_field_count + field;
      member(code_members[field], archive::code_metrics[field], OTF2_METRIC_ABSOLUTE_POINT,
             field == archive::code_ns ? "s" : "#");
    }
    put(OTF2_GlobalDefWriter_WriteMetricClass, code_metric, code_members.size(), code_members.data(),
        OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    for (Id metric = 0; metric < all_.sample_layouts.size(); ++metric) {
      std::vector<OTF2_MetricMemberRef> members;
      for (Id field = 0; field < archive::sample_field_count; ++field) {
        if (!archive::SampleFields(all_.sample_layouts.key(metric))[field]) members.push_back(field);
      }
      put(OTF2_GlobalDefWriter_WriteMetricClass, code_metric + 1 + metric, members.size(), members.data(),
          OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    }
  }

  Definitions& all_;
  ArchiveWriter archive_;
  OTF2_GlobalDefWriter* writer_;
  Id written_strings_ = 0;
};

}  // namespace

void write_definitions(Definitions& definitions, const std::string& stage) {
  definitions.complete();
  write_local_definitions(definitions, stage);
  GlobalDefinitions(definitions, stage + "/head").write_all();
}

}  // namespace mpiwhy::formats::convert
