#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "interposer/gpus/gpu.hpp"
#include "interposer/gpus/nvml.hpp"

namespace mpiwhy::gpus {
namespace {

// Empty if the driver is missing, or too old to have the function.
template <typename... Arguments>
std::optional<nvml::Status> call(const std::string& name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  void* const function = library ? dlsym(library, name.c_str()) : nullptr;
  if (!function) return std::nullopt;
  return reinterpret_cast<nvml::Status (*)(Arguments...)>(function)(arguments...);
}

std::string text_from(const char* function, nvml::Device device) {
  std::array<char, nvml::text_bytes + 1> text{};
  return call(function, device, text.data(), nvml::text_bytes) == nvml::success ? text.data() : "";
}

template <typename Process>
bool add_processes(const std::string& function, nvml::Device device, std::set<unsigned>& to) {
  constexpr unsigned usual = 64, most = 1U << 16U;
  // Some drivers of series 535 write longer records than the others, so version 3 is only a fallback.
  std::vector<Process> processes;
  for (unsigned room = usual; room <= most; room *= 4) {
    processes.resize(2 * std::size_t{room});
    unsigned count = room;
    const auto status = call(function, device, &count, processes.data());
    if (status == nvml::insufficient_size) continue;
    for (unsigned i = 0; status == nvml::success && i < std::min(count, room); ++i)
      to.insert(processes[i].pid);
    return status.has_value();
  }
  return true;
}

// The clients of the Multi-Process Service have a list of their own.
std::set<unsigned> processes_on(nvml::Device device) {
  std::set<unsigned> found;
  for (const std::string list :
       {"nvmlDeviceGetComputeRunningProcesses", "nvmlDeviceGetMPSComputeRunningProcesses"}) {
    if (!add_processes<nvml::Process>(list + "_v2", device, found) &&
        !add_processes<nvml::Process>(list + "_v3", device, found))
      add_processes<nvml::FirstProcess>(list, device, found);
  }
  return found;
}

std::optional<unsigned> utilization_of(nvml::Device device) {
  nvml::Utilization rates{};
  if (call("nvmlDeviceGetUtilizationRates", device, &rates) != nvml::success) return std::nullopt;
  return rates.gpu;
}

Gpu gpu_of(nvml::Device device) {
  return {"nvidia", text_from("nvmlDeviceGetUUID", device), text_from("nvmlDeviceGetName", device),
          [device] { return utilization_of(device); }, [device] { return processes_on(device); }};
}

// The parts of a GPU that MIG has divided are known only by name.
Gpus mig_instances() {
  Gpus instances;
  for (const std::string& id : items_in("CUDA_VISIBLE_DEVICES")) {
    if (nvml::Device device = nullptr;
        id.starts_with("MIG-") && call("nvmlDeviceGetHandleByUUID", id.c_str(), &device) == nvml::success)
      instances.emplace_back(gpu_of(device)).is_visible = true;
  }
  return instances;
}

// CUDA counts the fastest first, and NVML goes by the bus. So among unlike GPUs a number tells nothing.
bool numbers_agree(const Gpus& gpus) {
  return items_in("CUDA_DEVICE_ORDER") == std::vector<std::string>{"PCI_BUS_ID"} ||
         std::ranges::all_of(gpus, [&](const Gpu& gpu) { return gpu.name == gpus[0].name; }) ||
         std::ranges::all_of(items_in("CUDA_VISIBLE_DEVICES"),
                             [](const std::string& item) { return item.starts_with("GPU-"); });
}

}  // namespace

Gpus nvidia_gpus() {
  unsigned count = 0;
  if (call("nvmlInit_v2") != nvml::success || call("nvmlDeviceGetCount_v2", &count) != nvml::success)
    return {};
  Gpus gpus = mig_instances();
  if (!gpus.empty()) return gpus;
  for (unsigned index = 0; index < count; ++index) {
    // It refuses those that the job's control group forbids.
    if (nvml::Device device = nullptr; call("nvmlDeviceGetHandleByIndex_v2", index, &device) == nvml::success)
      gpus.push_back(gpu_of(device));
  }
  const std::vector<Gpu*> chosen = chosen_by("CUDA_VISIBLE_DEVICES", all_of(gpus));
  if (chosen.size() == gpus.size() || numbers_agree(gpus)) {
    for (Gpu* gpu : chosen) gpu->is_visible = true;
  }
  return gpus;
}

}  // namespace mpiwhy::gpus
