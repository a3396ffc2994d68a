#include "analyzer/advice/remedies.hpp"

#include "analyzer/launch/launcher.hpp"

namespace mpiwhy::advice {
namespace {

using launch::LaunchSetting;

launch::Launcher launcher_of(const Job& job) { return {job.launcher, job.mpi}; }

// A flag that gives each host as many ranks takes some from the fuller ones, and so from their GPUs.
bool may_leave_gpus(const Job& job, LaunchSetting setting) {
  if (!job.uses_gpus || setting == LaunchSetting::bind_to_cores || setting == LaunchSetting::unbind ||
      setting == LaunchSetting::gpu_for_each_rank || setting == LaunchSetting::ranks_per_gpu)
    return false;
  std::vector<std::size_t> ranks(job.hosts.size());
  for (const Process& process : job.ranks) ++ranks[process.host];
  return std::ranges::min(ranks) != std::ranges::max(ranks);
}

Remedy by_launcher(const Job& job, Action action, LaunchSetting setting, std::size_t count = 0,
                   std::size_t second = 0) {
  Fix fix;
  const bool can = !may_leave_gpus(job, setting) &&
                   launcher_of(job).ask(fix, setting, std::to_string(count), std::to_string(second));
  return {action, count, can ? std::optional(fix) : std::nullopt};
}

// Also gives each variable its usual value, where one can be spelled: a site's files may set it too.
std::optional<Remedy> undone(const Job& job, const Settings& usual) {
  Fix fix;
  for (const auto& [name, value] : usual) {
    if (job.setting(name).value_or(value) == value) continue;
    fix.remove.push_back(name);
    if (!value.empty()) launcher_of(job).set(fix, name, value);
  }
  if (fix.remove.empty()) return std::nullopt;
  return Remedy{.action = Action::undo_settings, .fix = fix};
}

}  // namespace

Fix variables(const Job& job, const Settings& settings) {
  Fix fix;
  for (const auto& [name, value] : settings) launcher_of(job).set(fix, name, value);
  return fix;
}

Remedy bind_to_cores(const Job& job) {
  return by_launcher(job, Action::bind_to_cores, LaunchSetting::bind_to_cores);
}

Remedy unbind(const Job& job) { return by_launcher(job, Action::unbind, LaunchSetting::unbind); }

Remedy physical_cores(const Job& job) {
  return by_launcher(job, Action::physical_cores, LaunchSetting::physical_cores, job.ranks_per_host());
}

Remedy cores_per_rank(const Job& job, std::size_t cores) {
  return by_launcher(job, Action::cores_per_rank, LaunchSetting::cores_per_rank, cores, job.ranks_per_host());
}

Remedy ranks_per_host(const Job& job, std::size_t ranks) {
  return by_launcher(job, Action::ranks_per_host, LaunchSetting::ranks_per_host, ranks);
}

Remedy fewer_ranks(const Job& job, std::size_t per_host) {
  Remedy remedy = by_launcher(job, Action::fewer_ranks, LaunchSetting::ranks_per_host, per_host);
  if (!remedy.fix) return remedy;
  const std::uint32_t ranks = per_host * job.hosts.size();
  launcher_of(job).ask(*remedy.fix, LaunchSetting::ranks, std::to_string(ranks));
  remedy.fix->ranks = ranks;
  return remedy;
}

Remedy consecutive_ranks_together(const Job& job) {
  return by_launcher(job, Action::consecutive_ranks_together, LaunchSetting::consecutive_ranks_together,
                     job.ranks_per_host());
}

Remedy one_host(const Job& job, std::size_t threads) {
  Remedy remedy = by_launcher(job, Action::one_host, LaunchSetting::one_host, job.ranks.size());
  if (!remedy.fix) return remedy;
  // Past its slots, Open MPI would not bind by itself.
  if (job.launcher == LauncherKind::open_mpi)
    launcher_of(job).ask(*remedy.fix, threads > 1 ? LaunchSetting::unbind : LaunchSetting::bind_to_cores);
  launcher_of(job).ask(*remedy.fix, LaunchSetting::ranks, std::to_string(job.ranks.size()));
  return remedy;
}

Remedy threads(const Job& job, std::size_t count) {
  Settings settings{{"OMP_NUM_THREADS", std::to_string(count)}};
  for (const char* name : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"}) {
    if (job.settings.contains(name)) settings.emplace_back(name, std::to_string(count));
  }
  return {Action::threads, count, variables(job, settings)};
}

std::optional<Remedy> ranks_per_gpu(const Job& job, std::size_t ranks) {
  const Remedy remedy =
      by_launcher(job, Action::ranks_per_gpu,
                  ranks == 1 ? LaunchSetting::gpu_for_each_rank : LaunchSetting::ranks_per_gpu, ranks);
  return remedy.fix ? std::optional(remedy) : std::nullopt;
}

Remedy keep_memory(const Job& job) {
  return {
      .action = Action::keep_memory,
      .fix = variables(job, {{"GLIBC_TUNABLES", "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=-1"}})};
}

// For single-threaded ranks that leave a socket of their host, and so its memory, unused.
std::optional<Remedy> spread_over_sockets(const Job& job) {
  const Host& host = job.hosts[0];
  std::set<std::uint32_t> all, used;
  const auto is_among = [](const Binding& binding, std::uint32_t cpu) {
    return std::ranges::binary_search(binding.cpus, cpu);
  };
  for (const Process& process : job.ranks) {
    if (process.is_missing || process.host != 0) continue;
    if (!process.reach || process.busy_threads > 1) return std::nullopt;
    for (const auto& [cpu, socket] : host.socket_of) {
      if (!host.cpuset || is_among(*host.cpuset, cpu)) all.insert(socket);
      if (is_among(*process.reach, cpu)) used.insert(socket);
    }
  }
  if (used.size() >= all.size() || job.ranks_per_host() % all.size() != 0) return std::nullopt;
  return by_launcher(job, Action::spread_over_sockets, LaunchSetting::spread_over_sockets,
                     job.ranks_per_host() / all.size());
}

// A preload also overrides a search path that is built into the program. The reference has no threads, so its
// successor gets none, unless the job uses that library already.
std::optional<Remedy> tuned_blas(const Job& job) {
  if (!job.tuned_blas) return std::nullopt;
  const bool has_openblas = std::ranges::any_of(
      job.libraries, [](const auto& library) { return library.first.find("openblas") != std::string::npos; });
  return Remedy{
      .action = Action::tuned_blas,
      .fix = has_openblas ? variables(job, {{"LD_PRELOAD", *job.tuned_blas}})
                          : variables(job, {{"LD_PRELOAD", *job.tuned_blas}, {"OPENBLAS_NUM_THREADS", "1"}})};
}

// Open MPI's ranks give up their CPU while they wait if they are told to, or know that they are too many.
std::optional<Remedy> yield(const Job& job) {
  const std::string yields = job.setting("OMPI_MCA_mpi_yield_when_idle")
                                 .value_or(job.setting("OMPI_MCA_mpi_oversubscribe").value_or("0"));
  if (job.mpi != MpiFamily::open_mpi || (yields != "0" && yields != "false")) return std::nullopt;
  return Remedy{.action = Action::yield, .fix = variables(job, {{"OMPI_MCA_mpi_yield_when_idle", "1"}})};
}

// Between hosts `ob1` may mean TCP, so it is only for a job that has no use for a fast network.
std::optional<Remedy> skip_probing(const Job& job) {
  if (job.mpi != MpiFamily::open_mpi || job.settings.contains("OMPI_MCA_pml") || job.hosts.size() > 1)
    return std::nullopt;
  return Remedy{.action = Action::skip_probing, .fix = variables(job, {{"OMPI_MCA_pml", "ob1"}})};
}

std::optional<Remedy> unbound_threads(const Job& job) {
  auto remedy = undone(
      job,
      {{"GOMP_CPU_AFFINITY", ""}, {"KMP_AFFINITY", "none"}, {"OMP_PLACES", ""}, {"OMP_PROC_BIND", "false"}});
  if (remedy && remedy->fix && !remedy->fix->environment.contains("OMP_PROC_BIND"))
    launcher_of(job).set(*remedy->fix, "OMP_PROC_BIND", "false");
  return remedy;
}

// Open MPI ignores `btl` under its other layers, and the others' settings under `ob1`.
std::optional<Remedy> any_transport(const Job& job) {
  const std::string layer = job.setting("OMPI_MCA_pml").value_or("");
  Settings usual;
  if (job.mpi == MpiFamily::open_mpi && layer != "ucx" && layer != "cm") {
    // From version 5, `vader` is another name of `sm`.
    usual.emplace_back("OMPI_MCA_btl", "self,vader,tcp");
    if (job.hosts.size() > 1 && job.hosts[0].has_fast_port())
      usual = {{"OMPI_MCA_btl", ""}, {"OMPI_MCA_pml", layer == "ob1" ? "" : layer}};
  }
  if (job.mpi != MpiFamily::open_mpi || layer != "ob1") {
    usual.insert(usual.end(), {{"UCX_TLS", "all"}, {"FI_PROVIDER", ""}});
    if (job.hosts.size() > 1) usual.emplace_back("UCX_NET_DEVICES", "all");
  }
  if (job.mpi == MpiFamily::intel)
    usual.insert(usual.end(), {{"I_MPI_FABRICS", "shm:ofi"}, {"I_MPI_OFI_PROVIDER", ""}});
  if (job.mpi != MpiFamily::open_mpi)
    usual.insert(usual.end(), {{"MPIR_CVAR_NOLOCAL", "0"}, {"MPIR_CVAR_NO_LOCAL", "0"}});
  return undone(job, usual);
}

std::optional<Remedy> usual_algorithms(const Job& job) {
  Settings usual;
  for (const auto& [name, value] : job.settings) {
    if (name.starts_with("MPIR_CVAR_") && name.ends_with("_ALGORITHM")) usual.emplace_back(name, "auto");
    if (name.starts_with("I_MPI_ADJUST_")) usual.emplace_back(name, "0");
    if (name.starts_with("OMPI_MCA_coll"))
      usual.emplace_back(name, name.ends_with("use_dynamic_rules") ? "0" : "");
  }
  return undone(job, usual);
}

}  // namespace mpiwhy::advice
