#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace mpiwhy::launch {

// Found from the running program, so that an installation can be moved. They may not exist.
std::filesystem::path preload_library();
std::filesystem::path private_library_folder();

// What execvp would run.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace mpiwhy::launch
