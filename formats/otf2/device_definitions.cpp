// Score-P names a GPU in the system tree from version 8, and before that only in its streams' names.

#include <algorithm>

#include "formats/otf2/definition_records.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

Device device_in_tree(const DefinitionRecords& records, std::uint32_t node) {
  const DefinitionRecords::TreeNode& own = records.tree.at(node);
  const std::string id = records.text(own.kind) + ' ' + records.text(own.name);
  const auto model = std::ranges::find_if(records.node_properties, [&](const auto& property) {
    return property.owner == node && records.text(property.name) == "Device name";
  });
  return {id, model == records.node_properties.end() ? id : records.text(model->value)};
}

// "CUDA[0:13]" is stream 13 of device 0. Streams with names of any other form are taken for one device's.
Device device_in_name(const std::string& stream) {
  const std::size_t open = stream.find('['), colon = stream.find(':', open);
  const std::string id = colon == std::string::npos ? "GPU"
                                                    : stream.substr(0, open) + " device " +
                                                          stream.substr(open + 1, colon - open - 1);
  return {id, id};
}

}  // namespace

void resolve_devices(const DefinitionRecords& records, const IdMap& rank_of_process,
                     Definitions& definitions) {
  for (const auto& [location, name, group] : records.streams) {
    const auto creator = records.creator_of_group.find(group);
    const auto rank =
        rank_of_process.find(creator == records.creator_of_group.end() ? group : creator->second);
    if (!rank) continue;
    const auto node = records.tree_node_of_process.find(group);
    const bool is_in_tree = node != records.tree_node_of_process.end() &&
                            records.device_nodes.contains(node->second) &&
                            records.tree.contains(node->second);
    const Device device =
        is_in_tree ? device_in_tree(records, node->second) : device_in_name(records.text(name));
    std::vector<Device>& devices = definitions.ranks[*rank].devices;
    const auto known = std::ranges::find(devices, device.id, &Device::id);
    (known == devices.end() ? devices.emplace_back(device) : *known).streams.push_back(location);
  }
}

}  // namespace mpiwhy::formats::otf2
