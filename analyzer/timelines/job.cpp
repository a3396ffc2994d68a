#include "analyzer/timelines/block.hpp"

#include <charconv>
#include <sstream>

#include "formats/archive/names.hpp"

namespace mpiwhy {
namespace {

namespace property = formats::archive::property;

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
    for (std::size_t field = 0; field < formats::archive::sample_field_count; ++field) {
      if (field == formats::archive::storage_wait_ns) continue;  // no reason needs it
      if (std::ranges::any_of(definitions_.references.sample_layouts,
                              [&](const auto& entry) { return entry.second.missing[field]; }))
        job_.missing_sample_fields.emplace_back(formats::archive::sample_metrics[field]);
    }
    for (const std::string& name : definitions_.hosts) job_.hosts.push_back({name});
    std::vector<bool> described(job_.hosts.size());
    for (; rank_ < definitions_.ranks.size(); ++rank_) {
      const Process& process = job_.ranks.emplace_back(read_process());
      if (text(property::ending) == "missing") continue;
      if (machines_.empty()) read_launch();
      if (!described[process.host]) read_host(job_.hosts[process.host]);
      described[process.host] = true;
      add_to_totals();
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
        .binding = binding(property::cpus),
        .binding_at_init = binding(property::cpus_at_init),
        .cpu_quota = number(property::cpu_quota),
        .throttled = Time(number<Time::rep>(property::throttled_ns).value_or(0)),
        .busy_threads = number<std::uint32_t>(property::busy_threads).value_or(1),
        .file_systems = text(property::file_system),
        .transports = {uses("shared_memory"), uses("tcp_local"), uses("tcp_remote"), uses("rdma"),
                       transports},
        .ending = one_of<Ending>(property::ending, {"aborted", "finalized", "killed", "unfinalized"}),
        .untraced = Time(number<Time::rep>(property::untraced_ns).value_or(0)),
        .recorder_cost = std::optional<Time>(number<Time::rep>(property::recorder_ns)),
        .storage_wait = Time(number<Time::rep>(property::storage_wait_ns).value_or(0))};
    if (const auto stop = text(property::stopped))
      process.stop = stop == "write_error" ? Stop::write_error : Stop::max_size;
    if (!process.binding) process.binding = process.binding_at_init;
    return process;
  }

  void read_launch() {
    job_.program = text(property::program).value_or("");
    job_.arguments = text(property::arguments).value_or("");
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
  }

  void add_to_totals() {
    for (const auto& [name, value] : definitions_.properties(rank_, property::setting_prefix))
      job_.settings.try_emplace(std::string(name), value);
    for (const auto& [name, totals] : definitions_.properties(rank_, property::untraced_prefix)) {
      FunctionFigures part;
      Time::rep nanoseconds = 0;
      std::istringstream(std::string(totals)) >> part.calls >> nanoseconds >> part.sent >> part.received;
      part.time = Time(nanoseconds);
      job_.untraced_calls[std::string(name)].add(part);
    }
    std::istringstream list(text(property::unmodelled).value_or(""));
    for (std::string function; std::getline(list, function, ',');) job_.unmodelled_functions.insert(function);
    job_.unknown_records += number<std::uint64_t>(property::unknown_items).value_or(0);
  }

  const formats::otf2::Definitions& definitions_;
  Job job_;
  Rank rank_ = 0;
  std::map<std::string, std::shared_ptr<const Binding>> bindings_;
  std::map<std::string, std::uint32_t> machines_;
};

}  // namespace

Job job_in(const formats::otf2::Definitions& definitions) { return JobReader(definitions).read(); }

}  // namespace mpiwhy
