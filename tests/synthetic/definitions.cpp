#include <array>

#include "tests/synthetic/trace.hpp"

namespace mpiwhy::synthetic {
namespace {

namespace archive = formats::archive;

// Readers expect definitions in the order of their ids.
template <typename Map>
std::vector<typename Map::key_type> in_order_of_ids(const Map& map) {
  std::vector<typename Map::key_type> keys(map.size());
  for (const auto& [key, id] : map) keys[id] = key;
  return keys;
}

}  // namespace

OTF2_StringRef Trace::string(OTF2_GlobalDefWriter* out, std::string_view text) {
  const OTF2_StringRef id = id_in(strings_, text);
  if (id == strings_written_)
    require(OTF2_GlobalDefWriter_WriteString(out, strings_written_++, std::string(text).c_str()));
  return id;
}

void Trace::write_definitions() {
  OTF2_GlobalDefWriter* out = OTF2_Archive_GetGlobalDefWriter(archive_.get());
  require(OTF2_GlobalDefWriter_WriteClockProperties(out, 1'000'000'000, 0, end_.count() + 1,
                                                    OTF2_UNDEFINED_TIMESTAMP));
  for (const std::string& text : in_order_of_ids(strings_)) string(out, text);
  write_system(out);
  write_code(out);
  write_communicators(out);
  write_extensions(out);
}

void Trace::write_system(OTF2_GlobalDefWriter* out) {
  const OTF2_StringRef machine = string(out, "machine"), node = string(out, "node");
  require(
      OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE));
  for (std::uint32_t host = 0; host < host_names_.size(); ++host)
    require(OTF2_GlobalDefWriter_WriteSystemTreeNode(out, host + 1, string(out, host_names_[host]), node, 0));
  for (Rank rank = 0; rank < hosts_.size(); ++rank) {
    require(OTF2_GlobalDefWriter_WriteLocationGroup(
        out, rank, string(out, "MPI Rank " + std::to_string(rank)), OTF2_LOCATION_GROUP_TYPE_PROCESS,
        hosts_[rank] + 1, OTF2_UNDEFINED_LOCATION_GROUP));
    for (const auto& [name, value] : properties_[rank])
      require(OTF2_GlobalDefWriter_WriteLocationGroupProperty(out, rank, string(out, name), OTF2_TYPE_STRING,
                                                              {.stringRef = string(out, value)}));
  }
  for (std::size_t id = 0; id < locations_.size(); ++id) {
    const Location& location = locations_[id];
    const bool is_stream = !location.stream.empty();
    const OTF2_LocationGroupRef group = location.device ? write_context(out, location) : location.rank;
    require(OTF2_GlobalDefWriter_WriteLocation(
        out, id,
        string(out, is_stream            ? location.stream
                    : id < hosts_.size() ? "Master thread"
                                         : "Thread"),
        is_stream ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM : OTF2_LOCATION_TYPE_CPU_THREAD,
        location.events.value_or(0), group));
  }
}

OTF2_LocationGroupRef Trace::write_context(OTF2_GlobalDefWriter* out, const Location& stream) {
  const OTF2_SystemTreeNodeRef node = host_names_.size() + 1 + contexts_;
  const OTF2_LocationGroupRef group = hosts_.size() + contexts_++;
  require(OTF2_GlobalDefWriter_WriteSystemTreeNode(out, node,
                                                   string(out, std::to_string(stream.device.value_or(0))),
                                                   string(out, "CUDA Device"), hosts_[stream.rank] + 1));
  require(
      OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(out, node, OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE));
  require(OTF2_GlobalDefWriter_WriteLocationGroup(out, group, string(out, "CUDA Context"),
                                                  OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, node, stream.rank));
  return group;
}

void Trace::write_code(OTF2_GlobalDefWriter* out) {
  OTF2_RegionRef region = 0;
  for (const std::string& text : in_order_of_ids(regions_)) {
    const OTF2_StringRef name = string(out, text), none = string(out, ""),
                         library = string(out, library_of_region_[region]);
    const OTF2_Paradigm paradigm = text.starts_with("MPI_")                      ? OTF2_PARADIGM_MPI
                                   : text.starts_with("cuda") && library == none ? OTF2_PARADIGM_CUDA
                                                                                 : OTF2_PARADIGM_USER;
    const OTF2_RegionRole role =
        text.ends_with(" IDLE") ? OTF2_REGION_ROLE_ARTIFICIAL : OTF2_REGION_ROLE_FUNCTION;
    require(OTF2_GlobalDefWriter_WriteRegion(out, region++, name, name, library, role, paradigm,
                                             OTF2_REGION_FLAG_NONE, none, 0, 0));
  }
  std::uint32_t site = 0;
  for (const auto& [caller, file, line, outer] : in_order_of_ids(sites_)) {
    require(OTF2_GlobalDefWriter_WriteSourceCodeLocation(out, site, string(out, file), line));
    require(OTF2_GlobalDefWriter_WriteCallingContext(out, site, caller, site, outer));
    ++site;
  }
}

void Trace::write_communicators(OTF2_GlobalDefWriter* out) {
  OTF2_GroupRef groups = 0;
  const OTF2_StringRef none = string(out, "");
  const auto group = [&](OTF2_GroupType type, const std::vector<std::uint64_t>& members) {
    require(OTF2_GlobalDefWriter_WriteGroup(out, groups, none, type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                            members.size(), members.data()));
    return groups++;
  };
  group(OTF2_GROUP_TYPE_COMM_LOCATIONS, communicators_[world][0]);
  for (Communicator id = 0; id < communicators_.size(); ++id) {
    const OTF2_GroupRef first = group(OTF2_GROUP_TYPE_COMM_GROUP, communicators_[id][0]);
    if (communicators_[id].size() == 2) {
      const OTF2_GroupRef second = group(OTF2_GROUP_TYPE_COMM_GROUP, communicators_[id][1]);
      require(OTF2_GlobalDefWriter_WriteInterComm(out, id, none, first, second, world, OTF2_COMM_FLAG_NONE));
    } else {
      require(OTF2_GlobalDefWriter_WriteComm(out, id, id == world ? string(out, "MPI_COMM_WORLD") : none,
                                             first, id == world ? OTF2_UNDEFINED_COMM : world,
                                             OTF2_COMM_FLAG_NONE));
    }
  }
}

void Trace::write_extensions(OTF2_GlobalDefWriter* out) {
  const OTF2_StringRef none = string(out, "");
  const auto attribute = [&](Attribute id, std::string_view name, OTF2_Type type) {
    require(OTF2_GlobalDefWriter_WriteAttribute(out, id, string(out, name), none, type));
  };
  attribute(call_site, archive::attribute::call_site, OTF2_TYPE_SOURCE_CODE_LOCATION);
  attribute(folded_calls, archive::attribute::folded_calls, OTF2_TYPE_UINT64);
  attribute(folded_ticks, archive::attribute::folded_ticks, OTF2_TYPE_UINT64);
  attribute(unfinished, archive::attribute::unfinished, OTF2_TYPE_STRING);
  for (OTF2_AttributeRef i = 0; has_code_samples_ && i < archive::attribute::inspection.size(); ++i)
    attribute(static_cast<Attribute>(first_inspection + i), archive::attribute::inspection[i],
              OTF2_TYPE_UINT64);
  OTF2_MetricMemberRef member_count = 0;
  const auto metric = [&](Metric id, const auto& names) {
    std::vector<OTF2_MetricMemberRef> members;
    for (const std::string_view name : names) {
      require(OTF2_GlobalDefWriter_WriteMetricMember(
          out, members.emplace_back(member_count++), string(out, name), none, OTF2_METRIC_TYPE_OTHER,
          OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, none));
    }
    require(OTF2_GlobalDefWriter_WriteMetricClass(out, id, members.size(), members.data(),
                                                  OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU));
  };
  metric(scheduler_metric, metrics_);
  if (has_code_samples_) metric(code_metric, archive::code_metrics);
}

}  // namespace mpiwhy::synthetic
