#include "analyzer/timelines/block.hpp"

#include <charconv>
#include <sstream>

#include "analyzer/model/cores.hpp"
#include "formats/archive/names.hpp"
#include "formats/secrets/arguments.hpp"
#include "formats/secrets/samples.hpp"
#include "formats/secrets/settings.hpp"
#include "formats/secrets/words.hpp"

namespace mpiwhy {
namespace {

namespace property = formats::archive::property;
namespace secrets = formats::secrets;

constexpr std::size_t most_gpu_slices = 1024;

// Empty unless it is a list such as "0-3,8".
std::vector<std::uint32_t> cpus_in(std::string_view list) {
  constexpr std::uint32_t most_cpus = 1U << 16U;
  std::vector<std::uint32_t> cpus;
  for (const char* next = list.begin(); next != list.end();) {
    std::uint32_t first = 0;
    auto parsed = std::from_chars(next, list.end(), first);
    std::uint32_t last = first;
    if (parsed.ptr != list.end() && *parsed.ptr == '-')
      parsed = std::from_chars(parsed.ptr + 1, list.end(), last);
    if (parsed.ec != std::errc() || last >= most_cpus || (!cpus.empty() && first <= cpus.back())) return {};
    for (std::uint32_t cpu = first; cpu <= last; ++cpu) cpus.push_back(cpu);
    next = parsed.ptr == list.end() ? parsed.ptr : parsed.ptr + 1;
  }
  return cpus;
}

FunctionFigures figures_in(std::istream&& text) {
  FunctionFigures figures;
  Time::rep nanoseconds = 0;
  text >> figures.calls >> nanoseconds >> figures.sent >> figures.received;
  figures.time = Time(nanoseconds);
  return figures;
}

std::vector<SeenFile> seen_files_in(const std::string& text) {
  std::vector<SeenFile> files;
  if (text.empty()) return files;
  std::istringstream lines(text);
  SeenFile file;
  for (Time::rep ns = 0; lines >> file.read_bytes >> file.written_bytes >> file.unmeasured_reads >>
                             file.unmeasured_writes >> ns >> file.count &&
                         std::getline(lines >> std::ws, file.path);) {
    file.in_system_calls = Time(ns);
    files.push_back(file);
  }
  return files;
}

std::vector<SeenGpu> seen_gpus_in(const std::string& text) {
  using Use = SeenGpu::Use;
  std::vector<SeenGpu> gpus;
  if (text.empty()) return gpus;
  std::istringstream lines(text);
  std::string maker, use, loads;
  std::uint32_t from_ms = 0, slice_ms = 0;
  for (SeenGpu gpu;
       lines >> maker >> gpu.id >> gpu.index >> use >> gpu.processes >> from_ms >> slice_ms >> loads &&
       std::getline(lines >> std::ws, gpu.name);
       gpu = {}) {
    gpu.maker = maker == "nvidia" ? GpuMaker::nvidia : maker == "amd" ? GpuMaker::amd : GpuMaker::unknown;
    gpu.use = use == "used" ? Use::used : use == "visible" ? Use::visible : Use::given;
    gpu.watched_from = std::chrono::milliseconds(from_ms);
    gpu.slice = std::chrono::milliseconds(slice_ms);
    std::istringstream percents(loads);
    for (std::string word; std::getline(percents, word, ',') && gpu.loads.size() < most_gpu_slices;) {
      unsigned percent = 0;
      const bool is_known =
          std::from_chars(word.data(), word.data() + word.size(), percent).ec == std::errc();
      gpu.loads.push_back(is_known ? std::optional(std::min(percent, 100U) / 100.0) : std::nullopt);
    }
    gpus.push_back(gpu);
  }
  return gpus;
}

std::vector<SeenProcess> seen_processes_in(const std::string& text) {
  std::vector<SeenProcess> processes;
  if (text.empty()) return processes;
  std::istringstream lines(text);
  std::string name;
  for (Time::rep ns = 0; lines >> ns && std::getline(lines.ignore(), name);)
    processes.push_back({name, Time(ns)});
  return processes;
}

// A path exists only if it was seen. But each of its frames is a path too, and MPI itself looks for GPUs.
bool has_gpu_code(const Job& job) {
  return std::ranges::any_of(job.charges, [&](const Charge& charge) {
    return charge.in_gpu_runtime &&
           (charge.has_caller || charge.is_blocked_on_gpu() || !job.recorded_by_mpiwhy);
  });
}

// Releases up to 0.2.0 recorded nearly everything. Which words were files then is not known.
void screen(Job& job) {
  const auto pieces = secrets::pieces_of(job.arguments.shown);
  const std::vector<std::string> words(pieces.begin(), pieces.end());
  job.arguments = {secrets::joined(secrets::screened(words, [](auto&) { return false; })), words};
  for (auto& [name, value] : job.settings) value = secrets::screened_value(name, value);
  for (Place& place : job.paths.places) {
    if (place.library != formats::archive::kernel_library) continue;
    if (!place.caller.starts_with("wait"))
      place.file = secrets::screened_path(place.file);
    else if (!secrets::is_common_program(place.file))
      place.file.clear();
  }
}

class JobReader {
 public:
  explicit JobReader(const formats::otf2::Definitions& definitions) : definitions_(definitions) {}

  Job read() && {
    job_.recorded_by_mpiwhy = definitions_.format_version.has_value();
    job_.hosts_known = definitions_.hosts_known;
    job_.functions = definitions_.functions;
    job_.paths = definitions_.paths;
    job_.duplicate_definitions = definitions_.duplicates;
    job_.unknown_records += definitions_.unknown_records;
    job_.known = known_frames_of(job_.paths);
    if (definitions_.references.code_metric || !job_.recorded_by_mpiwhy)
      job_.charges = charges_of(job_.paths, job_.known);
    job_.uses_gpus = has_gpu_code(job_);
    // Release 0.1.0 had only these, and its traces lack nothing that they ever had.
    for (std::size_t field = 0; field <= formats::archive::cpu; ++field) {
      if (std::ranges::any_of(definitions_.references.sample_layouts,
                              [&](const auto& entry) { return entry.second.missing[field]; }))
        job_.missing_sample_fields.emplace_back(formats::archive::sample_metrics[field]);
    }
    for (const std::string& name : definitions_.hosts) job_.hosts.push_back({name});
    std::vector<bool> described(job_.hosts.size());
    job_.ranks.reserve(definitions_.ranks.size());
    for (; rank_ < definitions_.ranks.size(); ++rank_) {
      const Process& process = job_.ranks.emplace_back(read_process());
      if (process.is_missing) continue;
      if (machines_.empty()) read_launch();
      if (!described[process.host]) read_host(job_.hosts[process.host]);
      described[process.host] = true;
      read_topology(job_.hosts[definitions_.host_of(rank_)]);
      add_to_totals();
    }
    if (!is_screened_) screen(job_);
    if (job_.is_long) read_site_totals();
    share_out_cpus(job_);
    for (Rank rank = 0; rank < job_.ranks.size(); ++rank) {
      job_.ranks[rank].receives_from.spread = job_.ranks[rank].sends_to.spread;
      for (const auto& [peer, bytes] : job_.ranks[rank].sends_to.listed)
        job_.ranks[peer].receives_from.listed.emplace_back(rank, bytes);
    }
    return std::move(job_);
  }

 private:
  std::optional<std::string> text(std::string_view name) const {
    return std::optional<std::string>(definitions_.property(rank_, name));
  }

  template <typename Number = double>
  std::optional<Number> number(std::string_view name) const {
    const std::string_view digits = definitions_.property(rank_, name).value_or("");
    Number value{};
    return std::from_chars(digits.begin(), digits.end(), value).ec == std::errc() ? std::optional(value)
                                                                                  : std::nullopt;
  }

  // The words are in the order of the enum, whose first value is for any other.
  template <typename Enum>
  Enum one_of(std::string_view name, std::initializer_list<std::string_view> words) const {
    const auto found = std::ranges::find(words, definitions_.property(rank_, name).value_or(""));
    return static_cast<Enum>(found == words.end() ? 0 : 1 + (found - words.begin()));
  }

  std::shared_ptr<const Binding> binding(std::string_view name) {
    const auto list = text(name);
    if (!list) return nullptr;
    auto& shared = bindings_[*list];
    if (!shared) shared = std::make_shared<Binding>(Binding{*list, cpus_in(*list)});
    return shared;
  }

  Process read_process() {
    const std::string transports = text(property::transport).value_or("");
    const auto uses = [&](const char* transport) { return transports.find(transport) != std::string::npos; };
    Process process{
        .host = definitions_.host_of(rank_),
        .is_missing = text(property::ending) == "missing",
        .binding = binding(property::cpus),
        .binding_at_init = binding(property::cpus_at_init),
        .cpu_quota = number(property::cpu_quota),
        .throttled = Time(number<Time::rep>(property::throttled_ns).value_or(0)),
        .busy_threads = number<std::uint32_t>(property::busy_threads).value_or(1),
        .file_systems = text(property::file_system),
        .transports = {uses("shared_memory"), uses("tcp_local"), uses("tcp_remote"), uses("rdma"), transports,
                       number<std::uint64_t>(property::tcp_local_bytes),
                       number<std::uint64_t>(property::tcp_remote_bytes)},
        .ending = one_of<Ending>(property::ending, {"aborted", "finalized", "killed", "unfinalized"}),
        .untraced = Time(number<Time::rep>(property::untraced_ns).value_or(0)),
        .recorder_cost = std::optional<Time>(number<Time::rep>(property::recorder_ns)),
        .recorder_call_ns = number<std::uint32_t>(property::recorder_call_ns),
        .storage_wait = Time(number<Time::rep>(property::storage_wait_ns).value_or(0)),
        .sampling = one_of<Sampling>(property::sampling, {"perf", "perf_user", "timer"}),
        .has_unsampled_threads = text(property::unsampled_threads).has_value(),
        .since_launch = std::optional<Time>(number<Time::rep>(property::launch_ns)),
        .system_time = std::optional<Time>(number<Time::rep>(property::system_ns)),
        .page_faults = number<std::uint64_t>(property::page_faults),
        .peak_memory_bytes = number<std::uint64_t>(property::peak_memory_bytes),
        .reach = binding(property::thread_cpus),
        .memory_bytes_per_second = number(property::memory_bytes_per_second),
        .cache_bytes = number(property::cache_bytes),
        .files = seen_files_in(text(property::files).value_or("")),
        .gpus = seen_gpus_in(text(property::gpus).value_or("")),
        .other_processes = seen_processes_in(text(property::other_processes).value_or(""))};
    if (const auto& devices = definitions_.ranks[rank_].devices; !devices.empty()) {
      process.gpus.clear();
      for (const auto& device : devices) process.gpus.push_back({device.id, device.name, SeenGpu::Use::used});
    }
    if (const auto stop = text(property::stopped)) {
      process.stop = stop == "max_size"     ? Stop::max_size
                     : stop == "disk_space" ? Stop::disk_space
                     : stop == "sandbox"    ? Stop::sandbox
                                            : Stop::write_error;
    }
    if (const auto totals = text(property::totals)) process.totals = figures_in(std::istringstream(*totals));
    if (!process.binding) process.binding = process.binding_at_init;
    if (!process.reach) process.reach = process.binding;
    const auto listed_peers = text(property::collective_peers);
    if (!listed_peers) return process;
    std::istringstream peers(*listed_peers);
    std::uint64_t bytes = 0;
    for (std::int64_t peer = 0; peers >> peer >> bytes;) {
      if (peer >= 0 && peer < std::ssize(definitions_.ranks))
        process.sends_to.listed.emplace_back(peer, bytes);
      else
        process.sends_to.spread += bytes;
    }
    return process;
  }

  void read_launch() {
    job_.program = text(property::program).value_or("");
    job_.arguments.shown = text(property::arguments).value_or("");
    is_screened_ = text(property::screened).has_value();
    job_.launcher_name = text(property::launcher).value_or("");
    job_.mpi_library = text(property::mpi_library).value_or("");
    job_.launched_ranks = number<std::uint32_t>(property::launched_ranks).value_or(0);
    job_.launcher = one_of<LauncherKind>(property::launcher, {"srun", "mpirun", "hydra"});
    job_.mpi = one_of<MpiFamily>(property::mpi_family, {"openmpi", "mpich", "intelmpi", "mvapich"});
  }

  void read_host(Host& host) {
    host.machine =
        machines_.try_emplace(text(property::machine_id).value_or(host.name), machines_.size()).first->second;
    host.cpus = number<std::uint32_t>(property::host_cpus);
    host.cores = number<std::uint32_t>(property::host_cores);
    host.cpu_model = text(property::cpu_model);
    host.memory_bytes = number(property::memory_bytes);
    if (const auto bits = number(property::link_bits_per_second)) host.link_bytes_per_second = *bits / 8;
    // The port is no faster than the host's fastest link.
    if (const auto port = text(property::rdma_port))
      host.rdma_port = {
          *port,
          number(property::rdma_bits_per_second).value_or(8 * host.link_bytes_per_second.value_or(0)) / 8,
          text(property::rdma_link_layer) == "InfiniBand"};
  }

  // One of a host's ranks has it.
  void read_topology(Host& host) {
    if (host.core_of_hyper_thread.empty()) host.core_of_hyper_thread = first_cpus_in(property::hyper_threads);
    if (const auto cost = number<Time::rep>(property::page_fault_ns)) host.page_fault = Time(*cost);
    host.page_bytes = std::max(number(property::page_bytes).value_or(0), host.page_bytes);
    if (!host.rdma_bytes) host.rdma_bytes = number<std::uint64_t>(property::rdma_bytes);
    const std::string tenths = text(property::cpu_loads).value_or("");
    for (std::uint32_t cpu = 0; cpu < tenths.size(); ++cpu) {
      if (tenths[cpu] >= '0' && tenths[cpu] <= '9') host.load_of[cpu] = (tenths[cpu] - '0' + 0.5) / 10;
    }
    if (host.cpuset || !host.socket_of.empty()) return;
    host.cpuset = binding(property::cpuset);
    host.socket_of = first_cpus_in(property::sockets);
    host.numa_node_of = first_cpus_in(property::numa_nodes);
  }

  std::map<std::uint32_t, std::uint32_t> first_cpus_in(std::string_view name) const {
    std::map<std::uint32_t, std::uint32_t> first_of;
    const auto all = text(name);
    if (!all) return first_of;
    std::istringstream lists(*all);
    for (std::string list; std::getline(lists, list, ';');) {
      const std::vector<std::uint32_t> cpus = cpus_in(list);
      for (const std::uint32_t cpu : cpus) first_of[cpu] = cpus[0];
    }
    return first_of;
  }

  void read_site_totals() {
    for (const auto& [part, text] : definitions_.properties(0, property::site_totals_prefix)) {
      std::istringstream lines{std::string(text)};
      std::uint32_t source = 0;
      for (std::string name, rest; lines >> name >> source && std::getline(lines, rest);) {
        const auto function = std::ranges::lower_bound(job_.functions, name);
        if (function == job_.functions.end() || *function != name) continue;
        const FunctionFigures total = figures_in(std::istringstream(rest));
        const Site site{static_cast<std::uint16_t>(function - job_.functions.begin()),
                        definitions_.references.path_of_source.find(source).value_or(0)};
        job_.site_totals.push_back({site, total.calls, total.sent, total.received, total.time});
      }
    }
  }

  void add_to_totals() {
    for (const auto& [name, value] : definitions_.properties(rank_, property::setting_prefix))
      job_.settings.try_emplace(std::string(name), value);
    for (const auto& [name, totals] : definitions_.properties(rank_, property::untraced_prefix)) {
      const FunctionFigures figures = figures_in(std::istringstream(std::string(totals)));
      job_.untraced_calls[std::string(name)].add(figures);
      job_.ranks[rank_].untraced_calls += figures.calls;
    }
    if (!job_.tuned_blas) job_.tuned_blas = text(property::tuned_blas);
    job_.uses_gpus = job_.uses_gpus || text(property::maps_gpu) ||
                     std::ranges::count(job_.ranks[rank_].gpus, SeenGpu::Use::used, &SeenGpu::use) > 0;
    job_.is_long = job_.is_long || job_.ranks[rank_].totals;
    job_.is_thinned = job_.is_thinned || text(property::thinned);
    std::istringstream list(text(property::unmodelled).value_or(""));
    for (std::string function; std::getline(list, function, ',');) job_.unmodelled_functions.insert(function);
    if (const auto all = definitions_.property(rank_, property::libraries);
        all && library_lists_.insert(all->data()).second) {
      std::istringstream lines{std::string(*all)};
      for (std::string id, path; std::getline(lines, id, ' ') && std::getline(lines, path);)
        job_.libraries.try_emplace(path, id);
    }
    job_.unknown_records += number<std::uint64_t>(property::unknown_items).value_or(0);
  }

  const formats::otf2::Definitions& definitions_;
  Job job_;
  Rank rank_ = 0;
  bool is_screened_ = false;
  std::map<std::string, std::shared_ptr<const Binding>> bindings_;
  std::map<std::string, std::uint32_t> machines_;
  std::set<const char*> library_lists_;  // most ranks share one
};

}  // namespace

Job job_in(const formats::otf2::Definitions& definitions) { return JobReader(definitions).read(); }

}  // namespace mpiwhy
