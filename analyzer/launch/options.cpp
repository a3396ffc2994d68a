#include "analyzer/launch/options.hpp"

#include <unistd.h>

#include "analyzer/launch/installation.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

using formats::text::is_among;

struct Known {
  LauncherKind kind;
  std::string_view names;
  std::size_t values;
  const char* matter = "";
};

constexpr const char* a_variable = "variable";

// Only those that a fix replaces or that pass variables on, and those whose value may look like a program.
constexpr auto known_options = std::to_array<Known>({
    {LauncherKind::open_mpi, "mca gmca omca prtemca pmixmca", 2, a_variable},
    {LauncherKind::open_mpi, "x", 1, a_variable},
    {LauncherKind::open_mpi, "bind-to cpu-set cpu-list", 1, matter::binding},
    {LauncherKind::open_mpi, "bind-to-core bind-to-socket", 0, matter::binding},
    {LauncherKind::open_mpi, "map-by N npernode npersocket ppr rf rankfile cpus-per-proc cpus-per-rank", 1,
     matter::mapping},
    {LauncherKind::open_mpi, "bynode byslot bycore pernode", 0, matter::mapping},
    {LauncherKind::open_mpi, "c n np", 1, "ranks"},
    {LauncherKind::open_mpi, "H host hostfile machinefile", 1, matter::hosts},
    {LauncherKind::open_mpi, "am launch-agent output-filename prefix rank-by stdin tune wd wdir", 1},
    {LauncherKind::hydra, "genv env", 2, a_variable},
    {LauncherKind::hydra, "genvlist envlist", 1},
    {LauncherKind::hydra, "genvnone envnone", 0},
    {LauncherKind::hydra, "bind-to binding map-by", 1, matter::binding},
    {LauncherKind::hydra, "ppn perhost grr", 1, matter::mapping},
    {LauncherKind::hydra, "rr", 0, matter::mapping},
    {LauncherKind::hydra, "n np", 1, "ranks"},
    {LauncherKind::hydra, "host hosts hostlist f hostfile machinefile machine", 1, matter::hosts},
    {LauncherKind::hydra, "launcher launcher-exec bootstrap bootstrap-exec rmk demux iface wdir", 1},
    {LauncherKind::srun, "cpu-bind cpu_bind hint", 1, matter::binding},
    {LauncherKind::srun, "ntasks-per-node tasks-per-node", 1, matter::mapping},
    {LauncherKind::srun, "n ntasks", 1, "ranks"},
    {LauncherKind::srun, "N nodes", 1, "host count"},
    {LauncherKind::srun, "c cpus-per-task", 1, "cores"},
    {LauncherKind::srun, "m distribution", 1, "order"},
    {LauncherKind::srun, "w nodelist F nodefile", 1, matter::hosts},
    {LauncherKind::srun, "export", 1, matter::exports},
    {LauncherKind::srun, "gpu-bind", 1, "GPUs"},
    {LauncherKind::srun, "bcast", 0},
    {LauncherKind::srun,
     "A account C constraint J job-name p partition q qos e error i input o output x exclude mpi prolog "
     "epilog task-prolog task-epilog reservation comment D chdir gres",
     1},
});

LauncherOption option_at(LauncherKind kind, std::span<const std::string> words) {
  const std::string& word = words[0];
  const std::size_t start = std::min(word.find_first_not_of('-'), word.size());
  // Only srun joins a letter to its value, as in -n4.
  const std::size_t end =
      kind == LauncherKind::srun && start == 1 ? 2 : std::min(word.find('='), word.size());
  const std::string name = word.substr(start, end - start);
  const auto* known = std::ranges::find_if(
      known_options, [&](const Known& row) { return row.kind == kind && is_among(name, row.names); });
  const bool is_known = known != known_options.end();
  const std::string next = words.size() > 1 ? words[1] : "-";
  std::size_t values = is_known ? known->values : !next.starts_with('-') && !as_program(next) ? 1 : 0;
  if (end < word.size()) values = 0;
  if (values == 2 && next.find('=') != std::string::npos) values = 1;  // -genv NAME=VALUE
  words = words.first(std::min(1 + values, words.size()));
  LauncherOption option{
      {words.begin(), words.end()}, is_known ? known->matter : "", end < word.size() && word[end] != '='};
  if (option.matter == a_variable)
    option.matter = matter_of_variable(std::string(name.ends_with("mca") ? mca_prefix : "") +
                                       next.substr(0, next.find('=')));
  return option;
}

}  // namespace

std::string LauncherOption::name() const {
  if (has_joined_value) return words[0].substr(1, 1);
  const std::string before_value = words[0].substr(0, words[0].find('='));
  return before_value.substr(std::min(before_value.find_first_not_of('-'), before_value.size()));
}

std::string LauncherOption::value() const {
  if (words.size() > 1) return words.back();
  const std::size_t sign = has_joined_value ? 1 : words[0].find('=');
  return sign == std::string::npos ? "" : words[0].substr(sign + 1);
}

std::optional<std::string> as_program(const std::string& word) {
  for (const std::string& spelling : {word, "./" + word}) {
    const auto file = find_program(spelling);
    if (file && std::filesystem::is_regular_file(*file) && access(file->c_str(), X_OK) == 0) return spelling;
  }
  return std::nullopt;
}

std::vector<LauncherOption> take_options(LauncherKind kind, std::span<const std::string>& words) {
  std::vector<LauncherOption> options;
  while (!words.empty() && words[0].starts_with('-')) {
    const bool ends_options = words[0] == "--";
    if (!ends_options) options.push_back(option_at(kind, words));
    words = words.subspan(ends_options ? 1 : options.back().words.size());
    if (ends_options) break;
  }
  return options;
}

std::string matter_of_variable(const std::string& name) {
  if (is_among(name,
               "OMPI_MCA_hwloc_base_binding_policy OMPI_MCA_hwloc_base_cpu_list OMPI_MCA_hwloc_base_cpu_set "
               "HYDRA_BINDING I_MPI_PIN I_MPI_PIN_DOMAIN I_MPI_PIN_PROCESSOR_LIST"))
    return matter::binding;
  return name == "OMPI_MCA_rmaps_base_mapping_policy" ? matter::mapping : name;
}

}  // namespace mpiwhy::launch
