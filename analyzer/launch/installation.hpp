#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>
#include "analyzer/launch/launcher.hpp"

namespace mpiwhy::launch {

// Found from the running program, so that an installation can be moved. It may not exist.
std::filesystem::path preload_library();

// The MPI libraries for which there is a back end.
std::vector<std::string> served_sonames();
bool has_back_end(const std::string& soname);

// What execvp would run.
std::optional<std::filesystem::path> find_program(const std::string& name);
// The same with all links followed; empty if there is none.
std::filesystem::path file_behind(const std::string& name);

// Of a launcher's own file. Later versions count too.
bool is_open_mpi_5(const std::filesystem::path& launcher);
// Of unknown kind unless the word names a launcher. `mpirun` may be any MPI's.
Launcher launcher_called(const std::string& name);

}  // namespace mpiwhy::launch
