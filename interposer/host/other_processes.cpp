#include "interposer/host/other_processes.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "formats/journal/options.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

using formats::folder::ProcessStatus, formats::folder::read_process_status, formats::folder::visit_folder;

// CPU times come in ticks of 10 ms, so a shorter time shows little.
constexpr std::int64_t between_checks_ns = 200'000'000;
// A rank that waits for less than this part of its time gets no finding for it.
constexpr std::int64_t waits_one_in = 20;
// The looks take this part of the time. A little may be saved up, for a process that does not stay long.
constexpr std::int64_t looks_one_in = 400, most_allowance_ns = 30'000'000;
constexpr std::size_t most_processes_a_look = 4096, most_suspects = 8, most_threads_a_process = 256,
                      most_ancestors = 16;
constexpr std::size_t most_names = 64, most_names_listed = 4;

std::string folder_of(int process) { return "/proc/" + std::to_string(process); }

// The process that starts a job's ranks on one host.
bool is_launch_daemon(const ProcessStatus& process) {
  constexpr std::array<std::string_view, 5> daemons = {"orted", "prted", "hydra_pmi_proxy", "slurmstepd",
                                                       "flux-shell"};
  return journal::is_launcher(process.name) || std::ranges::count(daemons, process.name) > 0;
}

// The nearest of a process and its ancestors that passes the test.
template <typename Test>
std::optional<ProcessStatus> find_upwards(std::optional<ProcessStatus> process, const Test& test) {
  for (std::size_t step = 0; process && step < most_ancestors; ++step) {
    if (test(*process)) return process;
    process = read_process_status(folder_of(process->parent));
  }
  return std::nullopt;
}

// Of its threads that are running or waiting to. If none is, the main thread's last CPU decides.
double share_on(const CpuSet& cpus, const ProcessStatus& process) {
  const auto is_there = [&](const ProcessStatus& one) {
    return CPU_ISSET_S(one.cpu, sizeof cpus, cpus.data()) ? 1.0 : 0.0;
  };
  double running = 0, there = 0;
  if (process.threads > 1) {
    const std::string tasks = folder_of(process.id) + "/task/";
    std::size_t threads = 0;
    visit_folder(tasks, [&](const char* name) {
      if (const auto thread = read_process_status(tasks + name); thread && thread->state == 'R') {
        ++running;
        there += is_there(*thread);
      }
      return ++threads < most_threads_a_process;
    });
  }
  return running > 0 ? there / running : is_there(process);
}

}  // namespace

void OtherProcesses::watch() {
  const std::int64_t now_ns = read_nanoseconds(CLOCK_MONOTONIC);
  if (checked_ && now_ns - checked_->time_ns < between_checks_ns) return;
  const auto counts = split(read_file("/proc/self/task/" + std::to_string(main_thread_) + "/schedstat"), ' ');
  const Reading now{now_ns, counts.size() > 1 ? to_number(counts[1]) : 0};
  const std::optional<Reading> before = std::exchange(checked_, now);
  if (!before) {
    looked_ = now;
    allowance_ns_ = most_allowance_ns;
    return;
  }
  const std::int64_t passed_ns = now_ns - before->time_ns;
  allowance_ns_ = std::min(allowance_ns_ + passed_ns / looks_one_in, most_allowance_ns);
  const std::int64_t waited_ns = now.waited_ns - before->waited_ns;
  if (waits_one_in * waited_ns < passed_ns) return;
  const std::int64_t began_ns = read_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  cpus_ = {};
  add_allowed_cpus(main_thread_, cpus_);
  if (2 * follow_suspects(waited_ns) < waited_ns && allowance_ns_ > 0) {
    look_at_all(now.waited_ns - looked_.waited_ns);
    looked_ = now;
  }
  allowance_ns_ -= read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began_ns;
}

std::int64_t OtherProcesses::follow_suspects(std::int64_t waited_ns) {
  std::int64_t all_ns = 0;
  for (const Seen& before : std::exchange(suspects_, {})) {
    const auto process = read_process_status(folder_of(before.id));
    if (!process || process->started != before.started) continue;
    // So that the next look at all of them does not count this time again.
    std::erase_if(seen_, [&](const Seen& one) { return one.id == before.id; });
    if (process->cpu_ticks <= before.cpu_ticks) continue;
    suspects_.push_back({before.id, before.started, process->cpu_ticks});
    all_ns += charge(*process, process->cpu_ticks - before.cpu_ticks, waited_ns);
  }
  return all_ns;
}

void OtherProcesses::look_at_all(std::int64_t waited_ns) {
  std::vector<Seen> seen;
  std::size_t tried = 0;
  int id = 0;
  // The kernel lists them by id.
  visit_folder("/proc", [&](const char* name) {
    id = std::atoi(name);
    if (id <= 0 || id < first_id_ || std::ranges::count(suspects_, id, &Seen::id) > 0) return true;
    if (const auto process = read_process_status(folder_of(id))) {
      seen.push_back({id, process->started, process->cpu_ticks});
      const std::uint64_t ticks = gained_ticks(*process);
      if ((ticks > 0 || process->state == 'R') && share_on(cpus_, *process) > 0 &&
          !belongs_to_job(*process)) {
        charge(*process, ticks, waited_ns);
        if (suspects_.size() < most_suspects) suspects_.push_back(seen.back());
      }
    }
    return ++tried < most_processes_a_look;
  });
  seen_ = std::move(seen);
  if (std::exchange(is_second_look_, !is_second_look_))
    first_id_ = tried < most_processes_a_look ? 0 : id + 1;
}

// Since the last look at all of them; 0 if that cannot be told.
std::uint64_t OtherProcesses::gained_ticks(const Status& process) const {
  const auto before = std::ranges::lower_bound(seen_, process.id, {}, &Seen::id);
  if (before != seen_.end() && before->id == process.id && before->started == process.started)
    return process.cpu_ticks - std::min(before->cpu_ticks, process.cpu_ticks);
  const bool is_new = process.started > 0 && start_ns_of({0, process.started}) >= looked_.time_ns;
  return is_new ? process.cpu_ticks : 0;
}

// Where the launcher is not known, or is out of sight, only its name tells another rank.
bool OtherProcesses::belongs_to_job(Status process) {
  if (!self_) {
    self_ = read_process_status("/proc/self");
    daemon_ = find_upwards(self_, is_launch_daemon);
  }
  if (!self_ || (!daemon_ && process.name == self_->name)) return true;
  // Our helpers are nobody's children.
  if (process.name == "mpiwhy-gpus" || process.name == "mpiwhy-convert") return true;
  const int root = daemon_ ? daemon_->id : self_->id;
  return find_upwards(std::move(process), [&](const Status& one) { return one.id == root; }).has_value();
}

std::int64_t OtherProcesses::charge(const Status& process, std::uint64_t ticks, std::int64_t waited_ns) {
  const double ran_ns = 1e9 * static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
  const std::int64_t ns = std::min(static_cast<std::int64_t>(share_on(cpus_, process) * ran_ns), waited_ns);
  if (ns <= 0) return 0;
  ns_by_name_[process.name] += ns;
  if (ns_by_name_.size() > most_names)
    ns_by_name_.erase(
        std::ranges::min_element(ns_by_name_, {}, [](const auto& entry) { return entry.second; }));
  return ns;
}

std::string OtherProcesses::listed() const {
  std::vector<std::pair<std::int64_t, std::string>> most_first;
  for (const auto& [name, ns] : ns_by_name_) most_first.emplace_back(ns, name);
  std::ranges::sort(most_first, std::greater());
  most_first.resize(std::min(most_first.size(), most_names_listed));
  std::string lines;
  for (auto& [ns, name] : most_first) {
    // A kernel's worker adds its present task, which can be long.
    name.resize(std::min<std::size_t>(name.size(), 32));
    std::ranges::replace(name, '\n', '?');
    lines += std::to_string(ns) + ' ' + name + '\n';
  }
  return lines;
}

}  // namespace mpiwhy::interposer
