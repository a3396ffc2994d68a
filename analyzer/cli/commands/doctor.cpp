#include <algorithm>

#include <fmt/ranges.h>

#include "analyzer/cli/command_line.hpp"
#include "analyzer/cli/commands/command.hpp"
#include "analyzer/launch/doctor/doctor.hpp"
#include "analyzer/launch/installation.hpp"
#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy::commands {
namespace {

void print_row(std::string_view name, const std::string& value) {
  fmt::print("  {:<23}{}\n", name, words::harmless(value));
}

// False if it is certain that the program cannot be recorded.
bool print_verdict(const launch::LinkedMpi& mpi) {
  const auto verdict = [](bool possible, const std::string& text) {
    print_row("Verdict", text);
    return possible;
  };
  switch (mpi.kind) {
    using enum launch::LinkedMpi::Kind;
    case script: return verdict(true, "this is a script; ask about the program that it starts");
    case none:
      return verdict(
          true, "it links no MPI; one that it loads later, as Python does, is recorded if it has a back end");
    case built_in:
      return verdict(false,
                     "its MPI is linked statically and cannot be recorded; link it to the shared library");
    case shared: break;
  }
  print_row("MPI library", fmt::format("{} ({})", mpi.soname, mpi.path.empty() ? "not found" : mpi.path));
  if (mpi.path.empty())
    return verdict(false, "it cannot start here; load its MPI's module or set LD_LIBRARY_PATH");
  if (launch::has_back_end(mpi.soname)) return verdict(true, "it can be recorded");
  return verdict(false,
                 "no back end, so it would run untraced; to add one, build mpiwhy with cmake "
                 "-DMPIWHY_MPI_WRAPPERS=/path/to/its/mpicc");
}

}  // namespace

int run_doctor(const std::vector<std::string>& arguments) {
  const auto line = cli::parse(
      {.command = "mpiwhy doctor",
       .arguments = "[PROGRAM]",
       .about = "Says which MPI a program uses, whether it can be recorded, and which measurements this host "
                "allows. The program is not run. Exits with 1 if it cannot be recorded.",
       .examples = {"mpiwhy doctor ./app", "srun -N1 mpiwhy doctor lmp"},
       .fewest_arguments = 0},
      arguments);
  if (!line) return exit_done;

  const std::vector<std::string> served = launch::served_sonames();
  bool recordable = true;
  for (const std::string& name : line->arguments) {
    auto program = launch::find_program(name);
    if (!program) program = launch::find_program("./" + name);
    if (!program) throw formats::InputError(name, "no such program");
    const launch::LinkedMpi mpi = launch::linked_mpi(*program);
    fmt::print("{}\n", words::harmless(program->string()));
    recordable = print_verdict(mpi);
    fmt::print("\n");
  }
  fmt::print("This installation\n");
  print_row("Library", std::filesystem::exists(launch::preload_library())
                           ? launch::preload_library().string()
                           : "none: built without the recorder");
  print_row("Back ends for", served.empty() ? "no MPI" : fmt::format("{}", fmt::join(served, ", ")));
  fmt::print("\nThis host\n");
  for (const auto& [name, result] : launch::check_host()) print_row(name, result);
  return recordable ? exit_done : exit_fault_found;
}

}  // namespace mpiwhy::commands
