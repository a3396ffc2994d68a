#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "formats/archive/names.hpp"
#include "interposer/core/clock.hpp"
#include "interposer/core/facts.hpp"
#include "interposer/core/own_thread.hpp"
#include "interposer/core/survey.hpp"
#include "interposer/core/system.hpp"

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

std::size_t count_busy_threads() {
  std::vector<std::int64_t> times;
  for (const std::string& thread : list_folder("/proc/self/task")) {
    const std::string folder = "/proc/self/task/" + thread;
    if (to_number(thread) == getpid() || read_file(folder + "/comm") != OwnThread::name)
      times.push_back(to_number(read_file(folder + "/schedstat")));
  }
  if (times.empty()) return 0;
  const std::int64_t busiest = std::ranges::max(times);
  return std::ranges::count_if(times, [&](std::int64_t time) { return time > 0 && time >= busiest / 10; });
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

}  // namespace

Surveyor::Surveyor()
    : main_thread_(static_cast<int>(syscall(SYS_gettid))),
      started_ns_(read_nanoseconds(CLOCK_MONOTONIC)),
      launcher_ports_(launcher_ports()) {
  find_cpu_quota();
  look_at_affinity();
}

// The tightest limit of the process's cgroup and its ancestors, under either version of cgroups.
void Surveyor::find_cpu_quota() {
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

std::int64_t Surveyor::throttled_ns() const {
  const std::string statistics = read_file(limiting_cgroup_ + "/cpu.stat");
  return 1000 * to_number(text_after(statistics, "throttled_usec")) +
         to_number(text_after(statistics, "throttled_time"));
}

void Surveyor::look_at_affinity() {
  if (std::string cpus = allowed_cpus(main_thread_); !cpus.empty()) values_[property::cpus] = std::move(cpus);
}

void Surveyor::look_at_proc() {
  if (!limiting_cgroup_.empty())
    values_[property::throttled_ns] = std::to_string(throttled_ns() - throttled_at_start_);
  if (!values_.contains(property::link_bits_per_second))
    values_[property::link_bits_per_second] = fastest_link();

  // Workers may be gone by the end, so keep the highest count. But at first MPI's helpers look busy too.
  const std::size_t busy = std::max(most_busy_threads_, count_busy_threads());
  if (read_nanoseconds(CLOCK_MONOTONIC) - started_ns_ > 500'000'000) most_busy_threads_ = busy;
  if (busy > 0) values_[property::busy_threads] = std::to_string(busy);

  add_file_systems(file_systems_);
  values_[property::file_system] = joined(file_systems_);
  add_mapped_transports(transports_);
  values_[property::transport] = joined(transports_);
}

void Surveyor::look_at_connections() {
  add_tcp_transports(transports_, launcher_ports_);
  values_[property::transport] = joined(transports_);
}

journal::Survey Surveyor::findings() const {
  journal::Survey survey{};
  std::size_t used = 0;
  for (const auto& [name, value] : values_) {
    const std::string pair = std::string(name) + '\0' + value + '\0';
    if (!value.empty() && used + pair.size() < survey.size()) used += pair.copy(&survey[used], pair.size());
  }
  return survey;
}

}  // namespace mpiwhy::interposer
