// From the files of the kernel's driver for computing, KFD.

#include <cstdlib>
#include <map>
#include <sstream>

#include "formats/folder/listing.hpp"
#include "interposer/gpus/gpu.hpp"

namespace mpiwhy::gpus {
namespace {

using formats::folder::list_folder, formats::folder::read_file;

constexpr const char* nodes_folder = "/sys/class/kfd/kfd/topology/nodes/";
constexpr const char* processes_folder = "/sys/class/kfd/kfd/proc/";

unsigned number_in(const std::string& text) { return std::strtoul(text.c_str(), nullptr, 10); }

// A process has a little memory on every GPU that it sees, but queues only on those that it uses.
std::set<unsigned> processes_with_queues_on(const std::string& gpu_id) {
  std::set<unsigned> found;
  for (const std::string& process : list_folder(processes_folder)) {
    const std::string queues = processes_folder + process + "/queues/";
    for (const std::string& queue : list_folder(queues)) {
      if (read_file(queues + queue + "/gpuid") == gpu_id) found.insert(number_in(process));
    }
  }
  return found;
}

Gpu gpu_at(const std::string& node, const std::string& gpu_id) {
  std::map<std::string, std::uint64_t> properties;
  std::istringstream lines(read_file(node + "/properties"));
  for (std::string name; lines >> name;) lines >> properties[name];
  const std::string device =
      "/sys/class/drm/renderD" + std::to_string(properties["drm_render_minor"]) + "/device/";
  // As ROCR_VISIBLE_DEVICES has it. Not all models have one.
  std::ostringstream id;
  id.fill('0');
  (id << "GPU-" << std::hex).width(16);
  id << (properties["unique_id"] != 0 ? properties["unique_id"] : number_in(gpu_id));
  const std::string product = read_file(device + "product_name");
  return {"amd", id.str(), product.empty() ? "AMD " + read_file(node + "/name") : product,
          [device]() -> std::optional<unsigned> {
            const std::string percent = read_file(device + "gpu_busy_percent");
            return percent.empty() ? std::nullopt : std::optional(number_in(percent));
          },
          [gpu_id] { return processes_with_queues_on(gpu_id); }};
}

}  // namespace

Gpus amd_gpus() {
  std::set<unsigned> numbers;
  for (const std::string& name : list_folder(nodes_folder)) numbers.insert(number_in(name));
  Gpus gpus;
  for (const unsigned number : numbers) {
    const std::string node = nodes_folder + std::to_string(number);
    // A CPU's is 0, and that of a GPU which the job's control group forbids cannot be read.
    if (const std::string gpu_id = read_file(node + "/gpu_id"); number_in(gpu_id) != 0)
      gpus.push_back(gpu_at(node, gpu_id));
  }
  // HIP chooses among those that the runtime under it has chosen.
  const char* of_hip = std::getenv("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
  for (Gpu* gpu : chosen_by(of_hip, chosen_by("ROCR_VISIBLE_DEVICES", all_of(gpus)))) gpu->is_visible = true;
  return gpus;
}

}  // namespace mpiwhy::gpus
