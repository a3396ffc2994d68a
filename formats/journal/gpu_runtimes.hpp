#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace mpiwhy::formats::journal {

// Whether the file is a library through which programs reach a GPU.
inline bool is_gpu_runtime(std::string_view path) {
  constexpr auto names = std::to_array<std::string_view>(
      {"libcuda.so", "libcudart", "libnccl", "libamdhip64", "libhsa-runtime", "librccl", "libOpenCL",
       "libnvidia-opencl", "libamdocl", "libigdrcl", "libintelocl", "libpocl", "libMesaOpenCL",
       "libRusticlOpenCL", "libze_"});
  path.remove_prefix(path.rfind('/') + 1);
  return std::ranges::any_of(names, [&](std::string_view name) { return path.starts_with(name); });
}

}  // namespace mpiwhy::formats::journal
