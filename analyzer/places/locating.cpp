#include "analyzer/places/locating.hpp"

#include "analyzer/model/hang.hpp"
#include "analyzer/places/locator.hpp"

namespace mpiwhy {
namespace {

// The critical path runs from one rank's MPI_Init to the last one's MPI_Finalize.
void add_start_and_end(const Run& run, std::vector<StackTime>& critical) {
  const auto add = [&](std::string_view function, Spending how, Rank rank, Time time) {
    const auto call = std::ranges::find_if(run.paths, [&](const SiteFigures& path) {
      const std::string& name = run.function_of(path.site);
      return name == function || name == std::string(function) + "_thread";
    });
    if (call != run.paths.end() && time > Time{})
      critical.push_back({rank, call->site.path, how, time, 0, call->site.function});
  };
  const RankFigures& late = *std::ranges::max_element(run.ranks, {}, &RankFigures::init_enter);
  const RankFigures& last = *std::ranges::max_element(run.ranks, {}, &RankFigures::end);
  add("MPI_Init", Spending::unsampled, late.rank, late.init_enter - run.start);
  add("MPI_Init", Spending::startup, late.rank, run.most(&RankFigures::init_leave) - late.init_enter);
  if (run.causes.or_zero(Cause::shutdown) > 0)
    add("MPI_Finalize", Spending::shutdown, last.rank, last.end - run.most(&RankFigures::finalize_enter));
}

// It is spent where the ranks are that hold the others up.
void add_hang(const Run& run, std::vector<StackTime>& critical) {
  const Time time = run.start + run.wall - start_of_hang(run);
  if (!run.causes[Cause::hang] || time <= Time{}) return;
  const std::optional<Hang> hang = hang_of(run);
  if (hang && hang->kind == Hang::Kind::outside_mpi) {
    const RankFigures& culprit = *std::ranges::find(run.ranks, hang->ranks[0], &RankFigures::rank);
    if (culprit.standstill.path)
      return critical.push_back({culprit.rank, *culprit.standstill.path, Spending::hang, time});
  }
  const std::vector<Unfinished>& calls = hang && !hang->calls.empty() ? hang->calls : run.unfinished;
  if (!calls.empty())
    critical.push_back({calls[0].rank, calls[0].site.path, Spending::hang, time, 0, calls[0].site.function});
}

// With the index of each one's path.
std::pair<std::vector<StackTime>, std::vector<std::uint32_t>> transfers_of(const Run& run) {
  std::vector<StackTime> times;
  std::vector<std::uint32_t> indices;
  for (std::uint32_t index = 0; index < run.paths.size(); ++index) {
    const SiteFigures& path = run.paths[index];
    for (const auto& [how, time] : {std::pair(Spending::local, path.transfers.local),
                                    {Spending::network, path.transfers.network},
                                    {Spending::file, path.transfers.file}}) {
      if (time == Time{} && how != Spending::local) continue;
      times.push_back({no_rank, path.site.path, how, time, 0, path.site.function});
      indices.push_back(index);
    }
  }
  return {times, indices};
}

Activity activity_of_call(std::string_view function) {
  if (function == "MPI_File_sync") return Activity::syncing;
  if (function == "MPI_File_open" || function == "MPI_File_close") return Activity::opening;
  if (function.starts_with("MPI_File_")) return Activity::moving_file_data;
  return function == "MPI_Pack" || function == "MPI_Unpack" ? Activity::packing : Activity::communicating;
}

class PlaceFinder {
 public:
  PlaceFinder(const Run& run, Locator& locator, std::span<const StackTime> transfers,
              std::span<const std::uint32_t> paths)
      : job_(*run.job), locator_(locator) {
    places.all = std::move(locator.places);
    for (std::size_t i = 0; i < transfers.size(); ++i) {
      Line& line = lines_[locator.line_of(transfers[i])];
      const SiteFigures& path = run.paths[paths[i]];
      line.transfers += transfers[i].time;
      if (transfers[i].how == Spending::local)
        line.without_cpu += std::max(path.time - path.waited - path.transfers.total(), Time{});
    }
    for (const StackTime& stack : run.profile.call_stacks) {
      const auto& activity = locator.reading_of(stack).activity;
      if (!activity) continue;
      Line& line = lines_[locator.line_of(stack)];
      line.sampled += stack.time;
      line.activities[{activity->first, function_named(job_.paths.places[activity->second].caller)}] +=
          stack.time;
    }
  }

  void add(const StackTime& stack, std::vector<Spent>& to, std::uint32_t path = 0) {
    Spent spent{.place = locator_.place_of(stack),
                .rank = stack.rank,
                .how = stack.how,
                .seconds = seconds(stack.time),
                .path = path,
                .inspection = stack.inspection};
    const auto& activity = locator_.reading_of(stack).activity;
    if (activity && stack.how != Spending::unsampled) {
      spent.activity = activity->first;
      spent.function = function_named(job_.paths.places[activity->second].caller);
    }
    if (stack.function && is_in_call(stack.how))
      return add_call(stack, job_.functions[*stack.function], spent, to);
    if (stack.function && job_.functions[*stack.function].starts_with("MPI_Init"))
      spent.how = Spending::startup;
    if (!stack.function && !job_.charges.empty()) {
      spent.flushes = job_.charges[stack.path == CallPaths::kernel ? stack.caller : stack.path].flushes;
      spent.is_child = stack.path == CallPaths::child_processes ||
                       job_.paths.place_of(stack.path).caller.starts_with("wait");
    }
    to.push_back(spent);
  }

  Places places;

 private:
  // What the samples show inside the calls of one line.
  struct Line {
    Time transfers{}, without_cpu{}, sampled{};
    std::map<std::pair<Activity, std::uint32_t>, Time> activities;
  };

  std::uint32_t function_named(const std::string& name) {
    const auto [entry, is_new] = functions_.try_emplace(name, places.functions.size());
    if (is_new) places.functions.push_back(plain_name(name));
    return entry->second;
  }

  // A library's purpose, such as to flush a file, says more than the MPI calls that it makes for it.
  void add_call(const StackTime& stack, const std::string& function, Spent spent, std::vector<Spent>& to) {
    const Activity own = activity_of_call(function);
    if (!spent.activity || (*spent.activity > own || *spent.activity > Activity::transforming)) {
      spent.activity = own;
      spent.function = function_named(function);
    }
    spent.flushes = spent.activity == Activity::syncing || spent.activity == Activity::opening;
    const Line& line = lines_[locator_.line_of(stack)];
    if (spent.activity == Activity::communicating) {
      const double whole = spent.seconds;
      // The run's length includes the time in which a call, or its partner, waited for a CPU.
      const Time all = line.transfers + (&to == &places.in_calls ? Time{} : line.without_cpu);
      for (const auto& [doing, time] : line.activities) {
        Spent& part = to.emplace_back(spent);
        std::tie(part.activity, part.function) = doing;
        spent.seconds -= part.seconds = whole * part_of(time, std::max(all, line.sampled));
      }
    }
    to.push_back(spent);
  }

  const Job& job_;
  const Locator& locator_;
  std::map<std::string, std::uint32_t> functions_;
  std::map<std::uint32_t, Line> lines_;
};

}  // namespace

Places places_of(const Run& run, std::vector<StackTime> critical, const std::vector<StackTime>& stalls) {
  add_start_and_end(run, critical);
  add_hang(run, critical);
  const auto [transfers, paths] = transfers_of(run);
  Locator locator(
      *run.job,
      std::to_array<std::span<const StackTime>>({critical, run.profile.stacks, transfers, stalls,
                                                 run.profile.gpu_idle_stacks, run.profile.gpu_copy_stacks}),
      run.profile.call_stacks);
  PlaceFinder finder(run, locator, transfers, paths);
  Places& places = finder.places;
  for (const StackTime& stack : critical) finder.add(stack, places.critical);
  for (const StackTime& stack : run.profile.stacks) finder.add(stack, places.outside);
  for (const StackTime& stack : stalls) finder.add(stack, places.stalls);
  for (const StackTime& stack : run.profile.gpu_idle_stacks) finder.add(stack, places.gpu_idle);
  for (const StackTime& stack : run.profile.gpu_copy_stacks) finder.add(stack, places.gpu_copies);
  places.of_path.resize(run.paths.size());
  for (std::size_t i = 0; i < transfers.size(); ++i) {
    places.of_path[paths[i]] = locator.place_of(transfers[i]);
    if (transfers[i].time > Time{}) finder.add(transfers[i], places.in_calls, paths[i]);
  }
  return std::move(places);
}

}  // namespace mpiwhy
