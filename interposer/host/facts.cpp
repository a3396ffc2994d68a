#include "interposer/host/facts.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "formats/archive/names.hpp"
#include "formats/folder/ownership.hpp"
#include "formats/journal/hash.hpp"
#include "formats/secrets/arguments.hpp"
#include "formats/secrets/settings.hpp"
#include "formats/secrets/words.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

namespace property = formats::archive::property;
namespace secrets = formats::secrets;

std::string arguments() {
  std::vector<std::string> words = split(read_file("/proc/self/cmdline"), '\0');
  if (!words.empty()) words.erase(words.begin());
  // Every rank asks, and a shared file system must answer them all.
  int lookups_left = 32;
  return secrets::joined(
      secrets::screened(words, [&](const std::string& word) { return lookups_left-- > 0 && exists(word); }));
}

}  // namespace

Facts read_settings() {
  Facts settings;
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    if (name.size() < text.size() && secrets::is_setting(name))
      settings.emplace_back(std::string(property::setting_prefix) + name,
                            secrets::screened_value(name, text.substr(name.size() + 1)).substr(0, 1024));
  }
  return settings;
}

Facts read_program_and_host() {
  const std::string first_cpu = read_file("/proc/cpuinfo", 1024);
  const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
  const std::int64_t siblings = to_number(text_after(first_cpu, "siblings"));
  const std::int64_t cores = to_number(text_after(first_cpu, "cpu cores"));
  const std::string& boot = formats::folder::boot_id();
  Facts facts;
  facts.emplace_back(property::program, read_link("/proc/self/exe"));
  facts.emplace_back(property::arguments, arguments());
  facts.emplace_back(property::screened, "1");
  facts.emplace_back(property::cpus_at_init, allowed_cpus(0));
  facts.emplace_back(property::host_cpus, std::to_string(cpus));
  facts.emplace_back(property::host_cores, siblings > 0 ? std::to_string(cpus * cores / siblings) : "");
  facts.emplace_back(property::cpu_model, text_after(first_cpu, "model name"));
  facts.emplace_back(property::memory_bytes, std::to_string(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
  facts.emplace_back(property::machine_id, boot.empty() ? "" : std::to_string(journal::hash_text(boot)));
  return facts;
}

std::string mpi_family(const std::string& version) {
  for (const auto& [mark, family] : {std::pair{"Open MPI", "openmpi"},
                                     {"Intel(R) MPI", "intelmpi"},
                                     {"MVAPICH", "mvapich"},
                                     {"MPICH", "mpich"}}) {
    if (version.find(mark) != std::string::npos) return family;
  }
  return "other";
}

// "Open MPI v4.1.4, package: ..." and "MPICH Version:\t4.0.2\n..." become "Open MPI v4.1.4" and
// "MPICH 4.0.2".
std::string mpi_name_and_version(const std::string& version) {
  const std::string line = version.substr(0, version.find_first_of(",\n"));
  const std::size_t label = line.find(" Version");
  return label == std::string::npos ? line : line.substr(0, label + 1) + text_after(line, " Version");
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

void add_allowed_cpus(int thread_id, CpuSet& cpus) {
  CpuSet own{};
  if (sched_getaffinity(thread_id, sizeof own, own.data()) == 0)
    CPU_OR_S(sizeof own, cpus.data(), cpus.data(), own.data());
}

std::string allowed_cpus(int thread_id) {
  CpuSet cpus{};
  add_allowed_cpus(thread_id, cpus);
  return list_of(cpus);
}

std::string list_of(const CpuSet& sets) {
  const auto allowed = [&](std::size_t cpu) { return CPU_ISSET_S(cpu, sizeof sets, sets.data()); };
  std::string list;
  for (std::size_t cpu = 0; cpu < sets.size() * CPU_SETSIZE; ++cpu) {
    if (!allowed(cpu)) continue;
    const std::size_t first = cpu;
    while (allowed(cpu + 1)) ++cpu;
    list += (list.empty() ? "" : ",") + std::to_string(first);
    if (cpu > first) list += '-' + std::to_string(cpu);
  }
  return list;
}

std::int64_t start_ns_of(const journal::Identity& process) {
  const std::int64_t now = read_nanoseconds(CLOCK_MONOTONIC);
  if (process.started == 0) return now;
  const std::int64_t tick_ns = 1'000'000'000 / sysconf(_SC_CLK_TCK);
  return now - read_nanoseconds(CLOCK_BOOTTIME) + static_cast<std::int64_t>(process.started + 1) * tick_ns;
}

}  // namespace mpiwhy::interposer
