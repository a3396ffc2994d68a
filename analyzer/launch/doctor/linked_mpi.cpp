#include "analyzer/launch/doctor/doctor.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>

#include "formats/base/input_error.hpp"

namespace mpiwhy::launch {
namespace {

// Whether the file holds the code of an MPI library, as opposed to calling one.
bool defines_mpi(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), &std::fclose);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      file ? elf_begin(fileno(file.get()), ELF_C_READ, nullptr) : nullptr, &elf_end);
  for (Elf_Scn* section = nullptr; elf && (section = elf_nextscn(elf.get(), section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
      continue;
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(elf_getdata(section, nullptr), index, &symbol); ++index) {
      const char* name = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
      if (name && symbol.st_shndx != SHN_UNDEF && std::strcmp(name, "PMPI_Comm_rank") == 0) return true;
    }
  }
  return false;
}

// The loader knows best where it would find each library.
std::string output_of_ldd(std::string program) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(std::tmpfile(), &std::fclose);
  if (!output) throw formats::InputError("/tmp", std::strerror(errno));
  std::string name = "ldd";
  char* const arguments[] = {name.data(), program.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw formats::InputError(name, std::strerror(error));
  waitpid(child, nullptr, 0);
  std::string text(std::max<off_t>(lseek(fileno(output.get()), 0, SEEK_END), 0), '\0');
  text.resize(std::max<ssize_t>(pread(fileno(output.get()), text.data(), text.size(), 0), 0));
  return text;
}

}  // namespace

LinkedMpi linked_mpi(const std::filesystem::path& program) {
  std::string start(4, '\0');
  if (!std::filesystem::is_regular_file(program)) throw formats::InputError(program, "not a program");
  if (!std::ifstream(program, std::ios::binary).read(start.data(), 4))
    throw formats::InputError(program, "cannot be read, or is empty");
  if (start.starts_with("#!")) return {LinkedMpi::Kind::script};
  if (start != ELFMAG) throw formats::InputError(program, "neither a Linux program nor a script");
  if (defines_mpi(program)) return {LinkedMpi::Kind::built_in};

  LinkedMpi unresolved;
  std::istringstream lines(output_of_ldd(std::filesystem::absolute(program)));
  for (std::string line; std::getline(lines >> std::ws, line);) {
    const std::size_t arrow = line.find(" => ");
    if (arrow == std::string::npos || line.starts_with("libmpiwhy")) continue;
    const std::string soname = line.substr(0, arrow);
    const std::string path = line.substr(arrow + 4, line.rfind(" (0x") - arrow - 4);
    if (path == "not found" && soname.starts_with("libmpi")) unresolved = {LinkedMpi::Kind::shared, soname};
    if (defines_mpi(path)) return {LinkedMpi::Kind::shared, soname, path};
  }
  return unresolved;
}

}  // namespace mpiwhy::launch
