#include "analyzer/launch/mca_parameters.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

std::string variable_of(const McaParameter& parameter) {
  return std::string(parameter.variable_prefix) + parameter.name;
}

std::vector<std::string> lines_without_comments(const std::filesystem::path& path) {
  std::vector<std::string> lines;
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file >> std::ws, line);) {
    if (!line.starts_with('#')) lines.push_back(line);
  }
  return lines;
}

// A line is NAME = VALUE, or options such as --mca NAME VALUE. The last one counts.
std::optional<std::string> value_in_file(const std::filesystem::path& path, const std::string& name) {
  std::optional<std::string> value;
  for (const std::string& line : lines_without_comments(path)) {
    const std::size_t sign = line.find('=');
    if (sign != std::string::npos && formats::text::trimmed(line.substr(0, sign)) == name)
      value = formats::text::trimmed(line.substr(sign + 1));
    std::istringstream words(line);
    for (std::string before, word; words >> word; before = word) {
      if (before.ends_with("-mca") && word == name) words >> std::quoted(value.emplace());
    }
  }
  return value;
}

}  // namespace

McaParameters::McaParameters(StagedCommand& command, const std::filesystem::path& mpirun,
                             Variables& variables)
    : command_(command), prefix_(mpirun.parent_path().parent_path()), variables_(variables) {}

std::optional<std::string> McaParameters::get(const McaParameter& parameter) const {
  if (const auto value = on_command_line(parameter)) return value->get();
  if (const auto set = variables_.find(variable_of(parameter)); set != variables_.end()) return set->second;
  if (const char* value = std::getenv(variable_of(parameter).c_str())) return value;
  for (const std::filesystem::path& file : files_of(parameter)) {
    if (auto value = value_in_file(file, parameter.name)) return value;
  }
  return std::nullopt;
}

void McaParameters::set(const McaParameter& parameter, const std::string& value) {
  if (const auto place = on_command_line(parameter))
    place->set(value);
  else
    variables_[variable_of(parameter)] = value;
}

bool McaParameters::is_exported_in_file(const std::string& variable) const {
  for (const std::filesystem::path& file : tune_files()) {
    for (const std::string& line : lines_without_comments(file)) {
      if (formats::text::contains(line, "-x " + variable + '=')) return true;
    }
  }
  return false;
}

// An option of mpirun beats a variable that env gives it.
std::optional<ValueInWord> McaParameters::on_command_line(const McaParameter& parameter) const {
  std::optional<ValueInWord> found;
  for (Stage& stage : command_.stages) {
    for (LauncherOption& option : stage.options) {
      const auto assignment = stage.launcher ? std::nullopt : assignment_in(stage, option);
      if (assignment && assignment->name == variable_of(parameter)) found = assignment->value;
      if (stage.launcher != LauncherKind::open_mpi) continue;
      if (option.name().ends_with("mca") && option.words.size() == 3 && option.words[1] == parameter.name)
        found = {&option.words[2]};
      if (option.name() == "launch-agent" && parameter.name.ends_with("launch_agent"))
        found = value_of(option);
    }
    if (stage.launcher) break;
  }
  return found;
}

std::vector<std::filesystem::path> McaParameters::tune_files() const {
  std::string list = inherited("OMPI_MCA_mca_base_envar_file_prefix") + ',' +
                     inherited("OMPI_MCA_mca_base_param_file_prefix");
  for (Stage& stage : command_.stages) {
    for (LauncherOption& option : stage.options) {
      const auto value = value_of(option);
      if (value && formats::text::is_among(option.name(), "tune am")) list += ',' + value->get();
    }
  }
  std::vector<std::filesystem::path> files;
  for (const std::string_view name : formats::text::split(list, ",:"))
    files.insert(files.end(), {name, prefix_ / "share/openmpi/amca-param-sets" / name});
  return files;
}

// The first one counts.
std::vector<std::filesystem::path> McaParameters::files_of(const McaParameter& parameter) const {
  std::vector<std::filesystem::path> files = tune_files();
  for (const char* name : {"mca_base_param_files", "mca_param_files"}) {
    const McaParameter naming{parameter.variable_prefix, parameter.project, name};
    const auto given = on_command_line(naming);
    const std::string list = given ? given->get() : inherited(variable_of(naming));
    if (list.empty()) continue;
    for (const std::string_view file : formats::text::split(list, ",:")) files.emplace_back(file);
    return files;
  }
  files.emplace_back(fmt::format("{}/.{}/mca-params.conf", inherited("HOME"), parameter.project));
  const std::string moved = inherited("OPAL_PREFIX");
  const std::filesystem::path prefix = moved.empty() ? prefix_ : std::filesystem::path(moved);
  // Red Hat's modules set the second, and Debian uses the last.
  for (const std::string& folder : {inherited("OPAL_SYSCONFDIR"), inherited("MPI_SYSCONFIG"),
                                    prefix == "/usr" ? "/etc/openmpi" : (prefix / "etc").string()}) {
    if (!folder.empty()) files.emplace_back(fmt::format("{}/{}-mca-params.conf", folder, parameter.project));
  }
  return files;
}

}  // namespace mpiwhy::launch
