#pragma once

#include <filesystem>

#include "analyzer/launch/stages.hpp"
#include "analyzer/launch/variables.hpp"

namespace mpiwhy::launch {

// Open MPI and the two projects that it builds on each have MCA parameters of their own.
struct McaParameter {
  std::string_view variable_prefix;  // OMPI_MCA_
  std::string_view project;          // as in ~/.openmpi
  std::string name;
};

// The parameters that a command's mpirun will see, as far as can be told from outside a script.
class McaParameters {
 public:
  // What the command line does not set is changed by adding to `variables`.
  McaParameters(StagedCommand& command, const std::filesystem::path& mpirun, Variables& variables);

  std::optional<std::string> get(const McaParameter& parameter) const;
  void set(const McaParameter& parameter, const std::string& value);

  // Whether a file of --tune has -x for this variable.
  bool is_exported_in_file(const std::string& variable) const;

 private:
  std::optional<ValueInWord> on_command_line(const McaParameter& parameter) const;
  std::vector<std::filesystem::path> tune_files() const;
  std::vector<std::filesystem::path> files_of(const McaParameter& parameter) const;

  StagedCommand& command_;
  std::filesystem::path prefix_;
  Variables& variables_;
};

}  // namespace mpiwhy::launch
