#pragma once

#include <string>
#include <string_view>

namespace mpiwhy::formats::secrets {

// Whether the variable is a user's setting of MPI, its transports, OpenMP, the BLAS or Slurm's placement.
bool is_setting(std::string_view name);

// A variable's value if either that or the variable's meaning is known to be harmless, or else the mask.
std::string screened_value(std::string_view name, std::string_view value);

}  // namespace mpiwhy::formats::secrets
