#include "analyzer/launch/installation.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "formats/journal/options.hpp"
#include "formats/journal/sonames.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {

namespace fs = std::filesystem;

namespace {

fs::path library_of(const fs::path& mpiwhy) {
  return mpiwhy.parent_path().parent_path() / "lib/libmpiwhy.so";
}

// From version 5, Open MPI's mpirun is a small program of any name, which sets this variable and starts
// prterun.
bool starts_prterun(const fs::path& program) {
  constexpr std::uintmax_t largest_bytes = 1 << 20;
  std::error_code unreadable;
  const std::uintmax_t bytes = fs::file_size(program, unreadable);
  if (unreadable || bytes > largest_bytes) return false;
  std::string content(bytes, '\0');
  std::ifstream(program, std::ios::binary).read(content.data(), std::ssize(content));
  return content.starts_with(ELFMAG) && formats::text::contains(content, "PRTE_MCA_schizo_proxy");
}

}  // namespace

fs::path preload_library() {
  fs::path own = library_of(fs::read_symlink("/proc/self/exe"));
  std::error_code absent;
  if (fs::exists(own, absent) || std::getenv("SLURM_PROCID") == nullptr) return own;
  // srun --bcast runs a lone copy of this program.
  const fs::path original = file_behind("mpiwhy");
  return original.empty() ? own : library_of(original);
}

std::vector<std::string> served_sonames() {
  constexpr std::string_view prefix = "backend-";
  std::vector<std::string> sonames;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(preload_library().parent_path() / "mpiwhy", absent)) {
    const std::string name = entry.path().stem();
    if (name.starts_with(prefix) && entry.exists(absent)) sonames.push_back(name.substr(prefix.size()));
  }
  std::ranges::sort(sonames);
  return sonames;
}

bool has_back_end(const std::string& soname) {
  const std::vector<std::string> served = served_sonames();
  return std::ranges::binary_search(served, soname) ||
         (formats::journal::is_cray_mpich(soname) &&
          std::ranges::binary_search(served, formats::journal::cray_soname));
}

std::optional<fs::path> find_program(const std::string& name) {
  std::error_code absent;
  if (name.find('/') != std::string::npos)
    return fs::exists(name, absent) ? std::optional(name) : std::nullopt;
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(search_path ? search_path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path candidate = fs::path(folder) / name;
    if (fs::is_regular_file(candidate, absent) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

fs::path file_behind(const std::string& name) {
  const auto program = find_program(name);
  std::error_code unreadable;
  return program ? fs::canonical(*program, unreadable) : fs::path();
}

bool is_open_mpi_5(const fs::path& launcher) {
  return launcher.filename() == "prterun" || launcher.filename() == "prte" || starts_prterun(launcher);
}

Launcher launcher_called(const std::string& name) {
  if (fs::path(name).filename() == "srun") return {LauncherKind::srun};
  const fs::path real = file_behind(name);
  if (real.empty()) return {};
  std::error_code unreadable;
  const auto has_beside = [&](const char* file) { return fs::exists(real.parent_path() / file, unreadable); };
  const std::string file = real.filename();
  if (file == "orterun" || is_open_mpi_5(real) || (file == "mpirun" && has_beside("ompi_info")))
    return {LauncherKind::open_mpi, MpiFamily::open_mpi};
  const bool is_launcher = formats::journal::is_launcher(name) || formats::journal::is_launcher(file);
  if (!is_launcher || !has_beside("mpiexec.hydra")) return {};
  return {LauncherKind::hydra, has_beside("impi_info") ? MpiFamily::intel : MpiFamily::mpich};
}

}  // namespace mpiwhy::launch
