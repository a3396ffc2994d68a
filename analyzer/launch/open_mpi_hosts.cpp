#include "analyzer/launch/open_mpi_hosts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "analyzer/launch/installation.hpp"
#include "analyzer/launch/mca_parameters.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

const McaParameter orte_agent{mca_prefix, "openmpi", "orte_launch_agent"};
const McaParameter env_list{mca_prefix, "openmpi", "mca_base_env_list"};
const McaParameter env_list_delimiter{mca_prefix, "openmpi", "mca_base_env_list_delimiter"};
const McaParameter prte_agent{"PRTE_MCA_", "prte", "prte_launch_agent"};
const McaParameter pmix_variables{"PMIX_MCA_", "pmix", "pmdl_ompi_include_envars"};

// An agent is split at its spaces, and passes through any number of shells, so nothing in it can be quoted.
bool needs_no_quotes(const Variables::value_type& variable) {
  return std::ranges::all_of(variable.second, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter > 127 ||
           formats::text::contains("_-+=/.,:@%", std::string(1, static_cast<char>(letter)));
  });
}

// The other hosts must get the same settings as mpirun's own.
Variables as_mpirun_gets_them(StagedCommand& command, Variables ours) {
  for (Stage& stage : command.stages) {
    if (stage.launcher) break;
    for (LauncherOption& option : stage.options) {
      const auto assignment = assignment_in(stage, option);
      if (assignment && assignment->name.starts_with("MPIWHY_"))
        ours[assignment->name] = assignment->value.get();
    }
  }
  return ours;
}

std::string delimiter_of_list(const McaParameters& parameters) {
  return parameters.get(env_list_delimiter).value_or(";");
}

// Adds ours to the values that mca_base_env_list gives. Returns the variables that it gives none.
Variables extend_env_list(McaParameters& parameters, const Variables& ours) {
  const std::string list = parameters.get(env_list).value_or(""), delimiter = delimiter_of_list(parameters);
  Variables others = ours;
  std::vector<std::string> items;
  for (const std::string_view item : formats::text::split(list, delimiter)) {
    const std::string name(item.substr(0, item.find('=')));
    items.emplace_back(item);
    if (name == item || others.erase(name) == 0) continue;
    items.back() = name + '=' + combined(name, std::string(item.substr(name.size() + 1)), ours.at(name));
  }
  if (others.size() < ours.size()) parameters.set(env_list, fmt::to_string(fmt::join(items, delimiter)));
  return others;
}

void pass_by_agent(McaParameters& parameters, const Variables& ours) {
  // A recorded script may itself call `record`. This mark lets that one replace our part.
  constexpr std::string_view end_of_ours = "MPIWHY_AGENT=1 ";
  std::string users = parameters.get(orte_agent).value_or("orted");
  if (const std::size_t mark = users.find(end_of_ours); mark != std::string::npos)
    users.erase(0, mark + end_of_ours.size());
  std::string assignments;
  for (const auto& [name, value] : ours) assignments += fmt::format("{}={} ", name, value);
  parameters.set(orte_agent, fmt::format("/usr/bin/env {}{}{}", assignments, end_of_ours, users));
}

// Version 5 would take ours for its own, unless it has one.
void keep_agent_from_version_5(McaParameters& parameters) {
  const std::string older = parameters.get(orte_agent).value_or("orted");
  parameters.set(
      prte_agent,
      parameters.get(prte_agent).value_or(formats::text::contains(older, "orted") ? "prted" : older));
}

void pass_by_pmix(McaParameters& parameters, const Variables& ours) {
  std::string names = parameters.get(pmix_variables).value_or("OMPI_*,OPAL_*");
  for (const auto& [name, value] : ours) {
    // What PMIx passes on would replace the user's value.
    if (!parameters.is_exported_in_file(name)) names += ',' + name;
  }
  parameters.set(pmix_variables, names);
}

// For values that an agent cannot hold. -x is for one program, and of two for a name the last one counts.
void pass_by_name(StagedCommand& command, McaParameters& parameters, const Variables& ours) {
  if (auto list = parameters.get(env_list)) {
    for (const auto& [name, value] : ours) *list += delimiter_of_list(parameters) + name;
    return parameters.set(env_list, *list);
  }
  for (Stage& stage : command.stages) {
    for (const auto& [name, value] : ours) {
      if (stage.launcher == LauncherKind::open_mpi && !parameters.is_exported_in_file(name))
        stage.options.insert(stage.options.begin(), {{"-x", name}});
    }
  }
}

}  // namespace

Variables reach_open_mpi_hosts(StagedCommand& command, const Variables& ours) {
  const Stage* const launcher = command.launcher();
  const LauncherKind kind = launcher ? *launcher->launcher : LauncherKind::unknown;
  if ((!launcher && is_a_rank()) || kind == LauncherKind::hydra || kind == LauncherKind::srun) return {};
  const std::filesystem::path mpirun = file_behind(launcher ? launcher->word : "mpirun");
  const bool is_version_4 = launcher && mpirun.filename() == "orterun";
  const bool is_version_5 = launcher && is_open_mpi_5(mpirun);

  Variables variables;
  McaParameters parameters(command, mpirun, variables);
  const Variables passed = extend_env_list(parameters, as_mpirun_gets_them(command, ours));
  if (!is_version_4) pass_by_pmix(parameters, passed);
  if (!std::ranges::all_of(passed, needs_no_quotes)) {
    if (is_version_4) pass_by_name(command, parameters, passed);
  } else if (!is_version_5) {
    if (!is_version_4) keep_agent_from_version_5(parameters);
    pass_by_agent(parameters, passed);
  }
  return variables;
}

}  // namespace mpiwhy::launch
