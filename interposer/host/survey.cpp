#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "formats/archive/names.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/facts.hpp"
#include "interposer/host/own_thread.hpp"
#include "interposer/host/survey.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

namespace property = formats::archive::property;

std::string joined(const std::set<std::string>& words) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() ? "" : ",") + word;
  return list;
}

// In thousandths of a CPU; 0 if the cgroup has no limit.
std::int64_t quota_of(const std::string& cgroup) {
  auto limit = split(read_file(cgroup + "/cpu.max"), ' ');
  if (limit.size() != 2)
    limit = {read_file(cgroup + "/cpu.cfs_quota_us"), read_file(cgroup + "/cpu.cfs_period_us")};
  return to_number(limit[0]) > 0 && to_number(limit[1]) > 0 ? 1000 * to_number(limit[0]) / to_number(limit[1])
                                                            : 0;
}

std::vector<int> busy_threads() {
  std::map<int, std::int64_t> times;
  std::int64_t busiest = 0;
  for (const std::string& thread : list_folder("/proc/self/task")) {
    if (OwnThread::is_ours("/proc/self/task/" + thread)) continue;
    const std::int64_t time = to_number(read_file("/proc/self/task/" + thread + "/schedstat"));
    times[static_cast<int>(to_number(thread))] = time;
    busiest = std::max(busiest, time);
  }
  std::vector<int> busy;
  for (const auto& [thread, time] : times) {
    if (time > 0 && time >= busiest / 10) busy.push_back(thread);
  }
  return busy;
}

void add_file_systems(std::set<std::string>& types) {
  std::set<std::string> devices;
  const auto add_device = [&](const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0)
      devices.insert(std::to_string(major(status.st_dev)) + ':' + std::to_string(minor(status.st_dev)));
  };
  add_device("/proc/self/cwd");
  for (const std::string& descriptor : list_folder("/proc/self/fd")) {
    const std::string target = read_link("/proc/self/fd/" + descriptor);
    const bool is_data = target.starts_with('/') && !target.starts_with("/proc/") &&
                         !target.starts_with("/dev/") && !target.starts_with("/sys/");
    if (is_data) add_device("/proc/self/fd/" + descriptor);
  }
  for (const std::string& mount : split(read_file("/proc/self/mountinfo", 1 << 18), '\n')) {
    const auto fields = split(mount, ' ');
    const std::string type = text_after(mount, " - ");
    if (fields.size() > 2 && devices.contains(fields[2])) types.insert(type.substr(0, type.find(' ')));
  }
}

bool has_gpu_memory(const std::string& maps) {
  return std::ranges::any_of(std::array{" /dev/nvidia", " /dev/kfd", " /dev/dri/", ":i915.gem"},
                             [&](const char* device) { return maps.find(device) != std::string::npos; });
}

// By CPU. A line of /proc/stat has user, nice, system, idle and iowait, then more kinds of being busy.
std::map<std::size_t, CpuTicks> cpu_ticks() {
  constexpr std::size_t idle = 4, waiting = 5, stolen = 8;
  std::map<std::size_t, CpuTicks> cpus;
  for (const std::string& line : split(read_file("/proc/stat", 1 << 17), '\n')) {
    if (!line.starts_with("cpu")) break;
    const std::vector<std::string> fields = split(line, ' ');
    if (fields[0] == "cpu" || fields.size() <= stolen) continue;
    CpuTicks& ticks = cpus[to_number(fields[0].substr(3))];
    for (std::size_t i = 1; i <= stolen; ++i)
      (i == idle || i == waiting ? ticks.idle : ticks.busy) += to_number(fields[i]);
  }
  return cpus;
}

}  // namespace

FactMonitor::FactMonitor(bool speaks_for_host)
    : speaks_for_host_(speaks_for_host),
      main_thread_(static_cast<int>(syscall(SYS_gettid))),
      started_ns_(read_nanoseconds(CLOCK_MONOTONIC)),
      launcher_ports_(launcher_ports()) {
  getrusage(RUSAGE_SELF, &usage_at_start_);
  find_cpu_quota();
  look_at_affinity();
}

// The tightest limit of the process's cgroup and its ancestors, under either version of cgroups.
void FactMonitor::find_cpu_quota() {
  std::int64_t tightest = 0;
  for (const std::string& line : split(read_file("/proc/self/cgroup"), '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() != 3 || !(fields[1].empty() || fields[1] == "cpu" || fields[1].starts_with("cpu,")))
      continue;
    const std::string root = "/sys/fs/cgroup/" + fields[1];
    for (std::string cgroup = root + fields[2]; cgroup.size() >= root.size();
         cgroup.resize(cgroup.rfind('/'))) {
      const std::int64_t quota = quota_of(cgroup);
      if (quota == 0 || (tightest != 0 && quota >= tightest)) continue;
      tightest = quota;
      limiting_cgroup_ = cgroup;
    }
  }
  if (tightest == 0) return;
  // Not printf: the application may have chosen a locale with a decimal comma.
  values_[property::cpu_quota] =
      std::to_string(tightest / 1000) + '.' + std::to_string(1000 + tightest % 1000).substr(1);
  throttled_at_start_ = throttled_ns();
}

std::int64_t FactMonitor::throttled_ns() const {
  const std::string statistics = read_file(limiting_cgroup_ + "/cpu.stat");
  return 1000 * to_number(text_after(statistics, "throttled_usec")) +
         to_number(text_after(statistics, "throttled_time"));
}

void FactMonitor::look_at_affinity() {
  if (std::string cpus = allowed_cpus(main_thread_); !cpus.empty()) values_[property::cpus] = std::move(cpus);
}

void FactMonitor::look_at_usage() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto system_ns = [](const rusage& of) {
    return 1000 * (of.ru_stime.tv_sec * 1'000'000 + of.ru_stime.tv_usec);
  };
  values_[property::system_ns] = std::to_string(system_ns(usage) - system_ns(usage_at_start_));
  values_[property::page_faults] = std::to_string(page_faults_in(usage) - page_faults_in(usage_at_start_));
  values_[property::peak_memory_bytes] = std::to_string(1024 * usage.ru_maxrss);
}

void FactMonitor::start_counting() {
  if (!speaks_for_host_) return;
  ticks_at_start_ = cpu_ticks();
  rdma_bytes_at_start_ = count_rdma_bytes();
}

void FactMonitor::look_at_cpus() {
  constexpr std::int64_t fewest_ticks = 10;  // that tell a share
  std::string tenths;
  for (const auto& [cpu, now] : cpu_ticks()) {
    const auto before = ticks_at_start_.find(cpu);
    if (before == ticks_at_start_.end() || cpu >= sizeof(journal::Survey) / 2) continue;
    const std::int64_t busy = now.busy - before->second.busy, all = busy + now.idle - before->second.idle;
    if (all < fewest_ticks) continue;
    tenths.resize(cpu, '-');
    tenths += static_cast<char>('0' + std::clamp<std::int64_t>(10 * busy / all, 0, 9));
  }
  values_[property::cpu_loads] = tenths;
}

void FactMonitor::look_at_ports() {
  if (!values_.contains(property::link_bits_per_second)) {
    const FastestLinks fastest = fastest_links();
    values_[property::link_bits_per_second] = fastest.bits_per_second;
    values_[property::rdma_port] = fastest.rdma_port;
    values_[property::rdma_link_layer] = fastest.rdma_link_layer;
    values_[property::rdma_bits_per_second] = fastest.rdma_bits_per_second;
  }
  if (!rdma_bytes_at_start_) return;
  if (const auto bytes = count_rdma_bytes(); bytes && *bytes >= *rdma_bytes_at_start_)
    values_[property::rdma_bytes] = std::to_string(*bytes - *rdma_bytes_at_start_);
}

void FactMonitor::look_at_proc() {
  look_at_usage();
  if (!limiting_cgroup_.empty())
    values_[property::throttled_ns] = std::to_string(throttled_ns() - throttled_at_start_);
  values_[property::other_processes] = other_processes_.listed();
  look_at_ports();
  if (speaks_for_host_) look_at_cpus();

  // Workers may be gone by the end, so keep the highest count. But at first MPI's helpers look busy too.
  const std::vector<int> threads = busy_threads();
  const std::size_t busy = std::max(most_busy_threads_, threads.size());
  CpuSet cpus = thread_cpus_;
  for (const int thread : threads) add_allowed_cpus(thread, cpus);
  if (read_nanoseconds(CLOCK_MONOTONIC) - started_ns_ > 500'000'000) {
    most_busy_threads_ = busy;
    thread_cpus_ = cpus;
  }
  values_[property::thread_cpus] = list_of(cpus);
  if (busy > 0) values_[property::busy_threads] = std::to_string(busy);

  add_file_systems(file_systems_);
  values_[property::file_system] = joined(file_systems_);
  const std::string maps = read_file("/proc/self/maps", 1 << 20);
  if (has_gpu_memory(maps)) values_[property::maps_gpu] = "1";
  add_mapped_transports(maps, transports_);
  values_[property::transport] = joined(transports_);
}

void FactMonitor::look_at_connections() {
  const Permit allowed = permit(ability::sockets);
  if (!allowed) return;
  const TcpBytes tcp = count_tcp_bytes(launcher_ports_);
  values_[property::tcp_local_bytes] = std::to_string(tcp.local);
  values_[property::tcp_remote_bytes] = std::to_string(tcp.remote);
  if (tcp.local > 0) transports_.insert("tcp_local");
  if (tcp.remote > 0) transports_.insert("tcp_remote");
  values_[property::transport] = joined(transports_);
}

journal::Survey FactMonitor::findings() const {
  journal::Survey survey{};
  std::size_t used = 0;
  for (const auto& [name, value] : values_) {
    const std::string pair = std::string(name) + '\0' + value + '\0';
    if (!value.empty() && used + pair.size() < survey.size()) used += pair.copy(&survey[used], pair.size());
  }
  return survey;
}

}  // namespace mpiwhy::interposer
