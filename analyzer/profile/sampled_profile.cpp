// The timeline says exactly how long the main thread ran and slept outside MPI; the samples only say in what.
// So its samples are scaled to those times. Other threads' count as they are.

#include <cmath>
#include <utility>

#include "analyzer/profile/gpu_profile.hpp"

namespace mpiwhy {
namespace {

using formats::archive::Doing;
using namespace std::chrono_literals;

// A thread with less of its rank's time is a helper.
constexpr double least_share_of_a_worker = 0.1;
// Samples that cover less of a sleep have missed it.
constexpr double least_sleep_seen = 0.25;
// The most that the kernel needs for a fault on a huge page, which it must clear.
constexpr Time huge_fault = 500us;
// For a trace that lacks its host's price of a page. What rests on it is marked as assumed.
constexpr Time assumed_fault = 2500ns;
// A page costs a program up to this many times the host's price, as its threads and caches are disturbed.
constexpr int dearest_page = 2;
// Below a sector, a read or write costs its call and not its bytes.
constexpr std::uint64_t least_large_request = 512;
// A file that is flushed or opened in so many separate stretches is so again and again.
constexpr int many_flushes = 5;

// A progress loop also reads the clock, takes locks and reads its sockets.
bool is_polling(Activity in_mpi) {
  return in_mpi == Activity::reading_clock || in_mpi == Activity::locking ||
         in_mpi == Activity::moving_file_data || in_mpi >= Activity::polling;
}

// A thread that spins is limited by whatever it waits for.
bool is_inspected(const Charge& charge) {
  return !charge.in_mpi && charge.kind != CodeKind::openmp && !charge.in_gpu_runtime &&
         charge.activity != Activity::reading_clock && charge.activity != Activity::locking;
}

struct Seen {
  std::uint32_t path = 0;
  Doing doing{};
  std::uint16_t thread = 0;
  std::uint32_t caller = 0;
  Inspection inspection;
  auto operator<=>(const Seen&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};
using Weights = std::map<Seen, Time>;

Time total_of(const Weights& weights) {
  Time total{};
  for (const auto& [seen, time] : weights) total += time;
  return total;
}

void scale_to(Weights& weights, Time total) {
  const double factor = part_of(total, total_of(weights));
  for (auto& [seen, time] : weights) time = scaled(time, factor);
}

class RankProfiler {
 public:
  RankProfiler(const Job& job, Timeline& timeline, bool is_estimate)
      : is_estimate_(is_estimate),
        job_(job),
        process_(job.ranks[timeline.rank()]),
        timeline_(timeline),
        figures_(timeline.figures),
        work_(figures_.work) {}

  RankProfile profile(Time last_init) && {
    measure_gaps();
    const Scheduling& scheduling = figures_.scheduling;
    const Time other_threads = scheduling.process_cpu - scheduling.thread_cpu;
    const double paused = part_of(figures_.paused, figures_.finalize_enter - figures_.init_leave);
    work_.all_threads =
        on_cpu_ + other_threads - scaled(other_threads, paused) + scheduling.awaiting_children;
    if (job_.charges.empty() || process_.sampling == Sampling::none) return {};
    work_.sampled = true;
    sort_samples(last_init);
    weigh_main_thread();
    split_kernel_time();
    count_threads();
    add_functions();
    add_sleeps();
    add_critical();
    if (job_.uses_gpus) add_gpus();
    return std::move(result_);
  }

 private:
  struct Function {
    CodeTime sums;
    std::map<std::uint16_t, Time> by_thread;
    Time total{}, in_team{};
  };
  using Functions = std::map<std::pair<std::uint32_t, CodeKind>, Function>;

  void measure_gaps() {
    const Thread& main = timeline_.threads[0];
    for (CallIndex i = main.first; i < main.end; ++i) {
      const Call& call = timeline_.calls[i];
      const Time gap = call.enter - timeline_.gap_start(main, i);
      on_cpu_ += gap - timeline_.recorder_before(call, timeline_.stall_of(i), gap);
    }
    for (const Stall& stall : timeline_.stalls) {
      if (stall.call >= main.end) break;
      on_cpu_ -= stall.gap_queued + stall.gap_idle + stall.gap_recorder + stall.gap_paused;
      asleep_ += stall.gap_asleep;
      asleep_for_gpu_ += stall.gap_for_gpu;
    }
    on_cpu_ = std::max(on_cpu_, Time{});
  }

  void sort_samples(Time last_init) {
    const Thread& main = timeline_.threads[0];
    CallIndex next = main.first;
    Weights in_init, in_calls;
    Time last_seen = figures_.init_leave;
    bool was_flushing = false;
    for (std::size_t i = 0; i < timeline_.code_samples.size(); ++i) {
      const auto& [time, weight, path, thread, doing, caller, inspection] = timeline_.code_samples[i];
      const Charge& charge = job_.charges[path];
      const Seen seen{path, doing, thread, caller, is_inspected(charge) ? inspection : Inspection{}};
      if (thread == 0 && time >= last_init && time < figures_.init_leave) in_init[seen] += weight;
      if (time < figures_.init_leave || time >= figures_.finalize_enter) continue;
      while (next + 1 < main.end && timeline_.calls[next].leave <= time) ++next;
      const Call& call = timeline_.calls[next];
      const bool was_running = thread == 0 && !is_asleep(doing);
      const Time missed = was_running ? time - std::exchange(last_seen, time) - weight : Time{};
      if (thread == 0 && !std::exchange(was_flushing, charge.flushes) && charge.flushes) ++flushes_;
      if (charge.in_mpi && was_running)
        note_in_mpi(seen, weight, is_estimate_ || time >= call.ready, in_calls);
      if (charge.in_mpi && was_running && call.file && time >= call.ready && doing == Doing::running &&
          !is_estimate_ && charge.activity.value_or(Activity::packing) <= Activity::looking_up)
        work_.arranging_file_data += weight;
      if (charge.in_mpi || (thread == 0 && time >= call.enter && !is_estimate_ && !timeline_.has_polls))
        continue;
      const double through_threads = timeline_.devices.share_of_thread_waits;
      const Time for_gpu = through_threads > 0 && sleeps_for_a_thread(job_, timeline_.code_samples[i])
                               ? scaled(weight, through_threads)
                               : Time{};
      if (for_gpu > Time{}) gpu_sleeps_[seen] += for_gpu;
      if (is_asleep(doing) && charge.kind == CodeKind::openmp) continue;
      weights_for(seen, charge)[seen] += weight - for_gpu;
      if (missed > weight / 2)
        after_missed_[{CallPaths::kernel, Doing::running, 0, caller == 0 ? path : caller}] += missed;
      auto& [on_path, all] = criticality_[{path, doing, thread, caller}];
      all += weight;
      if (timeline_.critical_samples[i] && !is_estimate_) on_path += weight;
    }
    for (const auto& [seen, time] : in_init) result_.init_stacks.push_back(stack_of(seen, time, no_rank));
    for (const auto& [seen, time] : in_calls) result_.call_stacks.push_back(stack_of(seen, time, no_rank));
  }

  Weights& weights_for(const Seen& seen, const Charge& charge) {
    if (is_asleep(seen.doing)) return charge.is_blocked_on_gpu() ? gpu_sleeps_ : sleeps_;
    return seen.thread == 0 ? main_ : charge.is_runtimes_own(seen.thread) ? gpu_threads_ : others_;
  }

  // A call that waits may meanwhile work on other messages.
  void note_in_mpi(const Seen& seen, Time weight, bool is_transfer, Weights& in_calls) {
    const std::optional<Activity> activity = job_.charges[seen.path].activity;
    if (activity == Activity::packing) work_.packing += weight;
    if (activity == Activity::matching) work_.matching += weight;
    if (is_transfer && activity && !is_polling(*activity)) in_calls[seen] += weight;
  }

  StackTime stack_of(const Seen& seen, Time time, Rank rank) const {
    const Spending how = seen.path == CallPaths::kernel || is_plain_system_call(seen) ? Spending::system_call
                         : is_asleep(seen.doing)                                      ? Spending::asleep
                         : is_page_fault(seen)                                        ? Spending::page_fault
                                                                                      : Spending::running;
    return {rank, seen.path, how, time, seen.caller, std::nullopt, seen.inspection};
  }
  // To wait for a GPU, or for a child that computes, is work.
  StackTime work_of(const Seen& seen, Time time) const {
    StackTime stack = stack_of(seen, time, timeline_.rank());
    if (stack.is_asleep()) stack.how = Spending::running;
    return stack;
  }

  void weigh_main_thread() {
    kernel_ = std::min({figures_.kernel.time, on_cpu_, process_.system_time.value_or(on_cpu_)});
    const bool blind = process_.sampling == Sampling::perf_user;
    scale_to(main_, on_cpu_ - (blind ? kernel_ : Time{}));
    if (blind && kernel_ > Time{}) {
      // Samples that fell in the kernel are missing, and the next one is mostly near their system call.
      if (after_missed_.empty()) after_missed_[{CallPaths::kernel, Doing::running}] = kernel_;
      scale_to(after_missed_, kernel_);
      main_.merge(after_missed_);
    }
    scale_to(gpu_sleeps_, asleep_for_gpu_);
    main_.merge(gpu_sleeps_);

    const Time children = std::min(figures_.scheduling.awaiting_children, figures_.useful);
    Weights waits;
    for (const auto& [seen, time] : sleeps_) {
      if (seen.doing == Doing::awaiting_child) waits[seen] = time;
    }
    // What the children did not compute was sleep.
    const Time awaited = total_of(waits);
    for (const auto& [seen, time] : waits)
      sleeps_[seen] = scaled(time, 1 - std::min(part_of(children, awaited), 1.0));
    if (children == Time{}) return;
    if (waits.empty()) waits[{CallPaths::child_processes, Doing::awaiting_child}] = children;
    scale_to(waits, children);
    main_.merge(waits);
  }

  Charge charge_of(const Seen& seen) const {
    return seen.doing == Doing::awaiting_child ? Charge{job_.paths.innermost(seen.path), CodeKind::child}
                                               : job_.charges[seen.path];
  }
  // A sample that stands for the kernel's unseen work has its stack as its caller.
  static std::uint32_t path_in_program(const Seen& seen) {
    return seen.path == CallPaths::kernel ? seen.caller : seen.path;
  }
  // Of a sample that counts as work.
  static bool sleeps_for_gpu(const Seen& seen) {
    return is_asleep(seen.doing) && seen.doing != Doing::awaiting_child;
  }
  // Whatever a runtime does there, it is for the GPU.
  bool is_for_gpu(const Seen& seen) const { return job_.charges[path_in_program(seen)].in_gpu_runtime; }
  bool is_plain_system_call(const Seen& seen) const {
    return seen.doing == Doing::system_call && !is_for_gpu(seen) && !charge_of(seen).maps_memory &&
           charge_of(seen).kind != CodeKind::openmp;
  }

  bool is_page_fault(const Seen& seen) const {
    return (seen.doing == Doing::in_kernel || charge_of(seen).maps_memory) && !is_for_gpu(seen);
  }

  bool has_large_requests() const {
    return figures_.kernel.io_bytes > 0 &&
           figures_.kernel.io_bytes >= least_large_request * figures_.kernel.io_calls;
  }

  // Time that neither the counts nor the samples account for gets no reason.
  void split_kernel_time() {
    Time flushing_in_kernel{}, pickling_faults{};
    for (const auto& [seen, time] : main_) {
      const Charge charge = charge_of(seen);
      if (is_for_gpu(seen)) {
        if (seen.path == CallPaths::kernel || seen.doing == Doing::system_call ||
            seen.doing == Doing::in_kernel)
          kernel_ -= std::min(time, kernel_);
        continue;
      }
      if (is_flushing(seen)) work_.flushing += time;
      if (is_flushing(seen) && stack_of(seen, time, 0).how == Spending::system_call)
        flushing_in_kernel += time;
      // A large pickle needs fresh pages each time, and they go with it.
      if (charge.activity == Activity::pickling && is_page_fault(seen)) pickling_faults += time;
      if (is_flushing(seen) || seen.doing != Doing::running || is_page_fault(seen)) continue;
      if (seen.inspection.waste != Waste::none)
        work_.wasted[static_cast<std::size_t>(seen.inspection.waste)] += time;
      else if (charge.activity == Activity::pickling)
        work_.pickling += time;
      else if (charge.kind == CodeKind::io)
        work_.converting_text += time;
      else if (charge.activity == Activity::allocating)
        work_.allocating += time;
    }
    if (process_.sampling == Sampling::perf_user)
      split_by_counts();
    else
      split_by_samples();
    work_.pickling += pickling_faults;
    work_.page_faults -= std::min(pickling_faults, work_.page_faults);
    const double kept =
        1 - std::min(part_of(flushing_in_kernel, work_.system_calls + work_.moving_data), 1.0);
    for (Time* time : {&work_.system_calls, &work_.moving_data}) *time = scaled(*time, kept);
  }

  bool is_flushing(const Seen& seen) const {
    return flushes_ >= many_flushes && job_.charges[path_in_program(seen)].flushes;
  }

  void split_by_samples() {
    Time in_calls{}, moving{}, spinning{}, seen_in_faults{};
    for (const auto& [seen, time] : main_) {
      if (is_plain_system_call(seen)) in_calls += time;
      if (is_plain_system_call(seen) && charge_of(seen).moves_data) moving += time;
      if (is_page_fault(seen)) seen_in_faults += time;
      if (charge_of(seen).kind == CodeKind::openmp && seen.doing == Doing::system_call) spinning += time;
    }
    work_.page_faults = std::clamp(kernel_ - in_calls - spinning, Time{},
                                   huge_fault * static_cast<Time::rep>(figures_.kernel.page_faults));
    // One tick of system time in a short window stands for many, while the samples cover the whole run.
    if (is_estimate_ && process_.sampling == Sampling::perf)
      work_.page_faults = std::min(work_.page_faults, seen_in_faults);
    work_.moving_data = has_large_requests() ? moving : Time{};
    work_.system_calls = in_calls - work_.moving_data;
  }

  // The kernel fills a page for each fault, and for each page's worth that is read or written. If that is
  // most of its time, they share all of it.
  void split_by_counts() {
    const KernelCounts& counts = figures_.kernel;
    const Host& host = job_.host_of(timeline_.rank());
    const Time price = host.page_fault.value_or(assumed_fault);
    const Time for_faults = price * static_cast<Time::rep>(counts.page_faults);
    const Time for_data =
        has_large_requests() ? scaled(price, static_cast<double>(counts.io_bytes) / host.page_bytes) : Time{};
    const Time for_pages = for_faults + for_data;
    const Time explained = dearest_page * for_pages >= kernel_ ? kernel_ : for_pages;
    work_.page_faults = scaled(explained, part_of(for_faults, for_pages));
    work_.moving_data = explained - work_.page_faults;
    const Time rest = kernel_ - explained;
    const bool may_be_huge_faults = huge_fault * static_cast<Time::rep>(counts.page_faults) > rest / 2 &&
                                    counts.io_calls < counts.page_faults;
    work_.system_calls = may_be_huge_faults ? Time{} : rest;
  }

  void count_threads() {
    std::map<std::uint16_t, Time> working;
    std::set<std::uint16_t> workers;
    work_.all_threads = {};
    for (const Weights* weights : {&main_, &others_}) {
      for (const auto& [seen, time] : *weights) {
        const Charge charge = charge_of(seen);
        if (charge.under_openmp) workers.insert(seen.thread);
        if (charge.kind == CodeKind::openmp || sleeps_for_gpu(seen) ||
            job_.charges[path_in_program(seen)].is_blocked_on_gpu())
          continue;
        work_.all_threads += time;
        if (charge.under_openmp && seen.thread == 0 && !is_for_gpu(seen)) work_.in_parallel_regions += time;
        if (part_of(working[seen.thread] += time, figures_.useful) >= least_share_of_a_worker)
          workers.insert(seen.thread);
      }
    }
    // Threads that are started anew for each step are too brief to count, but their time is there.
    const double threads =
        std::max<double>(workers.size(), std::round(part_of(work_.all_threads, figures_.useful)));
    work_.threads = std::max(std::lround(std::min(threads, process_.cpu_share.value_or(threads))), 1L);
    for (const auto& [seen, time] : gpu_threads_) {
      if (charge_of(seen).is_devices_work()) work_.all_threads += time;
    }
  }

  Functions by_function() const {
    Functions functions;
    for (const Weights* weights : {&main_, &others_}) {
      for (const auto& [seen, time] : *weights) {
        const Charge charge = charge_of(seen);
        Function& function = functions[{charge.place, charge.kind}];
        function.total += time;
        function.by_thread[seen.thread] += time;
        if (seen.thread != 0) {
          if (charge.under_openmp || function.by_thread.contains(0)) function.in_team += time;
        } else if (is_plain_system_call(seen)) {
          function.sums.in_system_calls += time;
        } else if (is_page_fault(seen)) {
          function.sums.in_page_faults += time;
        }
      }
    }
    return functions;
  }

  void add_functions() {
    Functions functions = by_function();
    Time in_team{}, elsewhere{};
    for (auto& [key, function] : functions) {
      const Time busiest =
          std::ranges::max_element(function.by_thread, {}, [](auto& entry) { return entry.second; })->second;
      CodeTime& sums = function.sums;
      std::tie(sums.rank, sums.place, sums.kind) = std::tuple(timeline_.rank(), key.first, key.second);
      sums.time = std::max(busiest, function.total / work_.threads);
      if (sums.kind == CodeKind::openmp || sums.kind == CodeKind::gpu || work_.threads == 1) continue;
      const Time alone = function.by_thread[0] - function.in_team / (work_.threads - 1);
      sums.serial = std::max(alone, Time{});
      work_.serial += alone;
      in_team += function.in_team;
      elsewhere += function.total - function.by_thread[0] - function.in_team;
    }
    // Threads with tasks of their own are no team that the main thread could share its work with.
    if (work_.serial < Time{} || elsewhere > in_team) work_.serial = {};
    for (const auto& [key, function] : functions) result_.functions.push_back(function.sums);
    for (const Weights* weights : {&main_, &others_}) {
      for (const auto& [seen, time] : *weights) {
        const Function& function = functions[{charge_of(seen).place, charge_of(seen).kind}];
        result_.stacks.push_back(work_of(seen, scaled(time, part_of(function.sums.time, function.total))));
      }
    }
  }

  void add_sleeps() {
    work_.sleep_seen = part_of(total_of(sleeps_), asleep_) >= least_sleep_seen;
    if (!work_.sleep_seen) return;
    scale_to(sleeps_, asleep_);
    for (const auto& [seen, time] : sleeps_) {
      const bool on_file = seen.doing == Doing::asleep_on_file;
      if (on_file) work_.asleep_on_files += time;
      if (on_file && is_flushing(seen)) work_.asleep_flushing += time;
      result_.sleeps.push_back(
          {timeline_.rank(), job_.paths.innermost(seen.path), job_.charges[seen.path].place, on_file, time});
      result_.stacks.push_back(stack_of(seen, time, timeline_.rank()));
    }
  }

  // Other threads speak for the time in which the main thread slept while they worked.
  void add_critical() {
    Weights helpers;
    for (const auto& [seen, time] : others_) {
      if (charge_of(seen).kind != CodeKind::openmp) helpers[seen] = time;
    }
    scale_to(helpers, std::max(figures_.useful - total_of(main_), Time{}));
    const auto on_path = [&](Seen seen, Time time) {
      if (seen.path == CallPaths::kernel) seen = {seen.caller, Doing::running};
      seen.inspection = {};
      const auto found = criticality_.find(seen);
      return scaled(time, found == criticality_.end()
                              ? part_of(figures_.critical, figures_.finalize_enter - figures_.init_leave)
                              : part_of(found->second.first, found->second.second));
    };
    const auto add = [&](std::initializer_list<const Weights*> lists, bool asleep) {
      Time seen_on_path{};
      for (const Weights* weights : lists) {
        for (const auto& [seen, time] : *weights) seen_on_path += on_path(seen, time);
      }
      // If no sample fell on the path, it is taken to be like the rest of the rank's time.
      for (const Weights* weights : lists) {
        for (const auto& [seen, time] : *weights) {
          const Time share = seen_on_path > Time{} && !is_estimate_ ? on_path(seen, time) : time;
          if (share > Time{})
            result_.critical.push_back(asleep ? stack_of(seen, share, timeline_.rank())
                                              : work_of(seen, share));
        }
      }
    };
    add({&main_, &helpers}, false);
    if (work_.sleep_seen) add({&sleeps_}, true);
  }

  void add_gpus() {
    // Brief threads are partly missed, so those that were sampled speak for the rest.
    const Time their_cpu = figures_.scheduling.process_cpu - figures_.scheduling.thread_cpu;
    const Time left_to_others =
        std::min(figures_.useful - total_of(main_), their_cpu) - total_of(gpu_threads_);
    const double for_missed = std::max(part_of(left_to_others, total_of(others_)), 1.0);
    std::vector<ThreadTime> times;
    for (const Weights* weights : {&main_, &others_, &gpu_threads_}) {
      for (const auto& [seen, time] : *weights) {
        times.push_back({seen.thread, path_in_program(seen),
                         weights == &others_ ? scaled(time, for_missed) : time, sleeps_for_gpu(seen)});
      }
    }
    add_gpu_profile(job_, timeline_, times, for_missed, result_);
  }

  bool is_estimate_;
  const Job& job_;
  const Process& process_;
  Timeline& timeline_;
  RankFigures& figures_;
  Work& work_;
  Time on_cpu_{}, asleep_{}, asleep_for_gpu_{}, kernel_{};  // of the main thread, outside MPI
  Weights main_, others_, sleeps_;
  Weights gpu_sleeps_, gpu_threads_;  // the main thread's sleeps for a GPU, and its runtime's own threads
  Weights after_missed_;
  std::map<Seen, std::pair<Time, Time>>
      criticality_;  // of its samples' weight: on the critical path, and all
  int flushes_ = 0;
  RankProfile result_;
};

}  // namespace

RankProfile sampled_profile(const Job& job, Timeline& timeline, Time last_init, bool is_estimate) {
  return RankProfiler(job, timeline, is_estimate).profile(last_init);
}

}  // namespace mpiwhy
