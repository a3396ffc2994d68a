// A fix or a layout replaces what the command says on the same matter, and keeps the rest of its meaning.

#include <fmt/ranges.h>

#include "analyzer/launch/installation.hpp"
#include "analyzer/launch/job_command.hpp"
#include "analyzer/launch/wrappers.hpp"
#include "analyzer/model/words.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

using formats::text::is_among;
using Matters = std::set<std::string>;
using Options = std::vector<LauncherOption>;

constexpr const char* hardware_thread_options = "threads-per-core ntasks-per-core B extra-node-info";
constexpr const char* mapping_variable = "OMPI_MCA_rmaps_base_mapping_policy";

std::string shown(const LauncherOption& option) { return words::command(screened_option(option)); }

// srun's --export may set the variables itself, or keep them from the ranks.
void update_exports(LauncherOption& option, const Matters& matters, const Fix& fix) {
  const std::string list = option.value();
  std::vector<std::string> items;
  for (const std::string_view item : formats::text::split(list, ",")) {
    if (!matters.contains(std::string(item.substr(0, item.find('='))))) items.emplace_back(item);
  }
  if (fix.environment.empty() && fix.remove.empty()) return;
  if (items.empty() || formats::text::lower_case(items[0]) != "all") {
    std::erase(items, "NONE");
    for (const auto& [name, value] : fix.environment) items.push_back(name);
  }
  option.words = {items.empty() ? "--export=NONE" : fmt::format("--export={}", fmt::join(items, ","))};
}

Options options_in(const Fix& fix, LauncherKind kind) {
  std::span<const std::string> arguments = fix.launcher_args;
  return take_options(kind, arguments);
}

LauncherOption* named(Options& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &LauncherOption::name);
  return found == options.end() ? nullptr : &*found;
}

// The others only count ranks and hosts, which is what a change is asked for.
bool shapes_placement(const LauncherOption& option) {
  if (option.matter == matter::mapping)
    return is_among(option.name(), "npersocket ppr rf rankfile bynode rr grr");
  return is_among(option.matter, "binding cores order GPUs") ||
         is_among(option.name(), hardware_thread_options) || option.name() == "cpus-per-gpu";
}

bool lists_cpus_or_gpus(const LauncherOption& option) {
  const std::string value = option.value();
  const auto has = [&](std::string_view part) { return formats::text::contains(value, part); };
  return is_among(option.name(), "cpu-set cpu-list gpus G ntasks-per-gpu cpus-per-gpu tres-per-task") ||
         (is_among(option.name(), "cpu-bind cpu_bind gpu-bind mem-bind bind-to binding") &&
          (has("map_") || has("mask_") || has("user:")));
}

}  // namespace

void JobCommand::overrule(const std::function<bool(const LauncherOption&)>& is_replaced,
                          const Options& added) {
  std::erase_if(options_, [&](const LauncherOption& option) {
    const auto says_the_same = [&](const LauncherOption& other) {
      return other.matter == option.matter && (other.value() + ':').starts_with(option.value() + ':');
    };
    if (is_replaced(option) && shapes_placement(option) && std::ranges::none_of(added, says_the_same))
      overruled_.push_back(shown(option));
    return is_replaced(option);
  });
}

Mapping JobCommand::mapping() const {
  const auto given = std::ranges::find_if(options_, [](const LauncherOption& option) {
    return option.matter == matter::mapping && (option.name() == "map-by" || option.name().ends_with("mca"));
  });
  Mapping mapping(given == options_.end() ? variable(mapping_variable) : given->value());
  if (const LauncherOption* cores = option("cpus-per-proc cpus-per-rank"))
    mapping.inherit(Mapping(":PE=" + cores->value()));
  return mapping;
}

void JobCommand::fit_to_open_mpi(Options& added) {
  LauncherOption* const map_by = named(added, "map-by");
  if (map_by == nullptr) return;
  const char separator = is_open_mpi_5(file_behind(launcher_word_)) ? ':' : ',';
  const Mapping users = mapping();
  Mapping merged(map_by->value());
  if (!merged.inherit(users) || users.shapes_hosts())
    overruled_.push_back(shown({{"--map-by", users.text(separator)}, matter::mapping}));
  map_by->words.back() = merged.text(separator);
  // Open MPI then counts PE in hardware threads, and refuses to bind to cores.
  LauncherOption* const bind_to = named(added, "bind-to");
  if (option("use-hwthread-cpus") && merged.cores_per_rank() && bind_to && bind_to->value() == "core")
    bind_to->words.back() = "hwthread";
}

// srun refuses each of these pairs.
void JobCommand::fit_to_srun(Options& added) {
  if (option("ntasks-per-gpu"))
    std::erase_if(added, [](const LauncherOption& one) { return one.matter == matter::mapping; });
  if (const LauncherOption* hint = option("hint");
      hint && named(added, "cpu-bind") && hint->value() != "multithread") {
    std::erase_if(options_, [](const LauncherOption& one) { return one.name() == "hint"; });
    options_.push_back({{"--threads-per-core=1"}});
  }
  overrule(
      [&](const LauncherOption& one) {
        return (one.name() == "cpus-per-gpu" && named(added, "cpus-per-task")) ||
               (is_among(one.name(), hardware_thread_options) && named(added, "hint"));
      },
      added);
}

JobCommand JobCommand::changed_by(const Fix& fix, Options added, bool keeps_wrappers) const {
  JobCommand changed = *this;
  changed.overruled_.clear();
  if (launcher_.kind == LauncherKind::open_mpi) changed.fit_to_open_mpi(added);
  if (launcher_.kind == LauncherKind::srun) changed.fit_to_srun(added);
  Matters passed_on;
  for (const LauncherOption& option : added) passed_on.insert(option.matter);
  passed_on.erase("");
  Matters matters = passed_on;
  for (const std::string& name : fix.remove) {
    matters.insert(name);
    changed.environment_.erase(name);
    if (std::getenv(name.c_str()) != nullptr && !passed_on.contains(name) && !fix.environment.contains(name))
      changed.unset_.insert(name);
  }
  for (const auto& [name, value] : fix.environment) {
    matters.insert(name);
    if (!passed_on.contains(matter_of_variable(name))) changed.environment_[name] = value;
  }
  changed.overrule([&](const LauncherOption& option) { return matters.contains(option.matter); }, added);
  for (LauncherOption& option : changed.options_) {
    if (option.matter == matter::exports) update_exports(option, matters, fix);
  }
  // Hydra wants its global options before those of a program, such as -np.
  changed.options_.insert(
      launcher_.kind == LauncherKind::hydra ? changed.options_.begin() : changed.options_.end(),
      added.begin(), added.end());
  if (keeps_wrappers) matters.erase(matter::binding);
  for (Words* wrappers : {&changed.before_, &changed.wrappers_}) {
    if (matters.contains(matter::binding)) {
      for (const Words& binding : cpu_bindings_in(*wrappers))
        changed.overruled_.push_back(shown({binding, matter::binding}));
    }
    *wrappers = without_matters(matters, *wrappers);
  }
  return changed;
}

JobCommand JobCommand::with(Fix fix) const {
  // What the user preloads stays.
  if (const auto ours = fix.environment.find("LD_PRELOAD");
      ours != fix.environment.end() && !variable(ours->first).empty()) {
    const std::string before = variable(ours->first) + ':';
    for (std::string& word : fix.launcher_args) {
      if (word.ends_with(ours->second)) word.insert(word.size() - ours->second.size(), before);
    }
    ours->second.insert(0, before);
  }
  return changed_by(fix, options_in(fix, launcher_.kind), false);
}

JobCommand JobCommand::with(const Layout& layout, std::span<const std::string> hosts) const {
  const bool is_srun = launcher_.kind == LauncherKind::srun,
             is_open_mpi = launcher_.kind == LauncherKind::open_mpi;
  const std::string per_host = std::to_string(layout.ranks_per_host);
  Fix fix;
  launcher_.ask(fix, LaunchSetting::host_count, std::to_string(layout.hosts));
  if (!hosts.empty()) {
    hosts = hosts.first(layout.hosts);
    const std::uint32_t cores =
        layout.threads.value_or(is_open_mpi ? mapping().cores_per_rank().value_or(1) : 1);
    const std::string slots = fmt::format(":{}", std::uint64_t{layout.ranks_per_host} * cores);
    launcher_.ask(fix, LaunchSetting::hosts, fmt::to_string(fmt::join(hosts, ",")),
                  fmt::to_string(fmt::join(hosts, slots + ',')) + slots);
  }
  const auto binding = std::ranges::find(options_, matter::binding, &LauncherOption::matter);
  const bool is_unbound = binding == options_.end()
                              ? is_open_mpi && variable("OMPI_MCA_hwloc_base_binding_policy") == "none"
                              : binding->words.back().ends_with("none");
  const bool gives_cores =
      layout.threads && (is_srun || !is_unbound || (is_open_mpi && mapping().cores_per_rank()));
  if (gives_cores)
    launcher_.ask(fix, LaunchSetting::cores_per_rank, std::to_string(*layout.threads), per_host);
  // Some sites count --cpus-per-task in hardware threads.
  if (gives_cores && is_srun && !option("hint") && !option(hardware_thread_options) &&
      variable("SLURM_HINT").empty() && variable("SLURM_THREADS_PER_CORE").empty())
    fix.launcher_args.emplace_back("--threads-per-core=1");
  // Open MPI says both in one option.
  if (!gives_cores || !is_open_mpi) launcher_.ask(fix, LaunchSetting::ranks_per_host, per_host);
  if (layout.threads) launcher_.set(fix, "OMP_NUM_THREADS", std::to_string(*layout.threads));
  launcher_.ask(fix, LaunchSetting::ranks, std::to_string(layout.hosts * layout.ranks_per_host));

  Options added = options_in(fix, launcher_.kind);
  const LauncherOption* const users = option("bind-to");
  if (LauncherOption* const ours = named(added, "bind-to"); ours && users) {
    const std::string own = users->value(), unit = formats::text::lower_case(own.substr(0, own.find(':')));
    // After the colon Open MPI has modifiers, and Hydra the count.
    if (is_among(unit, "core hwthread none"))
      ours->words.back() = is_open_mpi ? own : fmt::format("{}:{}", unit, layout.threads.value_or(1));
  }
  return changed_by(fix, std::move(added), true);
}

JobCommand::Words JobCommand::tied_to_a_layout() const {
  Words tied;
  for (const LauncherOption& option : options_) {
    if (lists_cpus_or_gpus(option)) tied.push_back(shown({option.words, matter::binding}));
  }
  for (const Words* wrappers : {&before_, &wrappers_}) {
    for (const Words& binding : cpu_bindings_in(*wrappers)) tied.push_back(shown({binding, matter::binding}));
  }
  return tied;
}

}  // namespace mpiwhy::launch
