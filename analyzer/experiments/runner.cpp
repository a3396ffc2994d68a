#include "analyzer/experiments/runner.hpp"

#include "analyzer/model/words.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/caveats.hpp"
#include "analyzer/wording/phrases.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/free_space.hpp"
#include "formats/folder/layout.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view rank_line = "mpiwhy: a rank is placed on ";

std::vector<std::string> words_of(const launch::JobCommand& job, const std::string& prepare) {
  std::vector<std::string> words = job.without_hosts().words();
  words.push_back(prepare);
  return words;
}

// The ranks on each host, by the lines that they wrote.
std::map<std::string, std::uint32_t> placement_in(const std::string& log) {
  std::map<std::string, std::uint32_t> ranks;
  const std::string text = contents_of(log);
  for (const std::string_view line : formats::text::split(text, "\n")) {
    if (const std::size_t at = line.find(rank_line); at != std::string::npos)
      ++ranks[std::string(line.substr(at))];
  }
  return ranks;
}

launch::Invocation in_copy(const WorkingCopy* copy, const launch::JobCommand& job,
                           std::span<const std::string> recorder) {
  launch::Invocation invocation{job.words(recorder), "", launch::all_inherited()};
  if (!copy) return invocation;
  const Relocation& relocation = copy->relocation;
  invocation.words =
      job.with_each_word([&](const std::string& word) {
           return formats::text::contains(word, " ") ? relocation.in_script(word) : relocation.in_word(word);
         })
          .words(recorder);
  invocation.folder = copy->path;
  for (auto& [name, value] : invocation.variables) {
    // MPI's sockets lie there, and need a short name.
    if (name != "TMPDIR") value = relocation.in_word(value);
  }
  invocation.variables["PWD"] = invocation.folder;
  return invocation;
}

std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(folder, unreadable), end; entry != end;
       entry.increment(unreadable))
    bytes += entry->is_symlink(unreadable) ? 0 : stamp_of(*entry).bytes;
  return bytes;
}

}  // namespace

Runner::Runner(RunnerOptions chosen, const launch::JobCommand& job)
    : options(std::move(chosen)),
      words_(words_of(job, options.prepare)),
      chosen_folder_(job.working_folder()),
      files_(list_working_files(words_)) {}

std::optional<std::string> Runner::refusal() const {
  if (options.in_place) return std::nullopt;
  constexpr const char* remedy = "or add --in-place to let the job change its own files";
  if (!chosen_folder_.empty() &&
      !is_within(fs::weakly_canonical(files_.folder / chosen_folder_), files_.folder))
    return fmt::format(
        "{}: the job works there, and runs get a copy only of the current folder; start in that one, {}",
        chosen_folder_.string(), remedy);
  if (const auto obstacle = obstacle_to_copying(files_, options.folder))
    return fmt::format(
        "{}: each run needs a copy of this folder, but {}. Start in a folder with only the job's inputs, {}",
        files_.folder.string(), *obstacle, remedy);
  return std::nullopt;
}

std::string Runner::notice() const {
  if (options.in_place) return "The runs work in this folder, and may change its files.";
  const std::vector<std::string> outside(files_.uncopied.begin(), files_.uncopied.end());
  return fmt::format(
      "Each run works in a copy of this folder ({}), and what it writes there is thrown away.{}",
      phrases::size(files_.bytes),
      outside.empty() ? ""
                      : fmt::format(" Outside it, and not safe from the job: {}.", words::list(outside)));
}

std::string Runner::hint() const {
  if (!trial_) return "";
  return fmt::format(
      ". It ran in a copy of this folder{}; if it works by hand, copy the folder yourself and add --in-place",
      trial_->relocated().empty()
          ? ""
          : fmt::format(", with the folder's name replaced in {}", words::list(trial_->relocated())));
}

std::vector<std::string> Runner::recorder_for(const std::string& name) const {
  std::vector<std::string> recorder{fs::read_symlink("/proc/self/exe"), "record", "-o",
                                    fs::absolute(trace_of(name))};
  if (options.records_long) recorder.emplace_back("--long");
  recorder.emplace_back("--");
  return recorder;
}

launch::Outcome Runner::prepare(const launch::JobCommand& job, const Request& request,
                                const WorkingCopy* copy, const std::string& log) {
  launch::Layout layout = request.layout.value_or(launch::Layout{});
  std::uint32_t ranks = layout.hosts * layout.ranks_per_host;
  if (!request.layout) {
    // Only the launcher knows what it makes of its options and the allocation.
    const launch::JobCommand count =
        job.with_program({"/bin/sh", "-c", fmt::format("echo \"{}$(uname -n)\"", rank_line)});
    if (auto outcome = supervisor.run(in_copy(copy, count, {}), log, options.time_limit);
        !outcome.failure.empty())
      return outcome;
    const auto placement = placement_in(log);
    layout.hosts = placement.size();
    ranks = 0;
    for (const auto& [host, count_there] : placement) ranks += count_there;
    if (ranks == 0) return {"sends its output elsewhere, so its ranks could not be counted for --prepare"};
  }
  const std::string threads = job.variable("OMP_NUM_THREADS");
  launch::Invocation invocation = in_copy(copy, job, {});
  invocation.words = {"/bin/sh", "-c", copy ? copy->relocation.in_script(options.prepare) : options.prepare};
  invocation.variables["MPIWHY_RANKS"] = std::to_string(ranks);
  invocation.variables["MPIWHY_HOSTS"] = std::to_string(layout.hosts);
  invocation.variables["MPIWHY_THREADS"] =
      std::to_string(formats::text::to_count(threads.substr(0, threads.find(','))).value_or(1));
  launch::Outcome outcome = supervisor.run(std::move(invocation), log, std::nullopt);
  if (!outcome.failure.empty()) outcome.failure = "was not run, as --prepare " + outcome.failure;
  return outcome;
}

std::vector<WorkingCopy> Runner::new_copies(std::size_t count) {
  if (!trial_)
    trial_ = std::make_unique<TrialFolder>(
        files_, options.folder, [this] { return supervisor.interruption() != 0; }, warnings);
  return trial_->renew(count);
}

Runner::Attempt Runner::attempt(const launch::JobCommand& job, const Request& request) {
  std::optional<double> limit = options.time_limit;
  if (!limit || (request.time_limit && request.time_limit < limit)) limit = request.time_limit;
  const std::vector<WorkingCopy> copies = options.in_place ? std::vector<WorkingCopy>() : new_copies(1);
  const WorkingCopy* copy = copies.empty() ? nullptr : copies.data();
  // This can throw, and so comes before anything runs that might need a rescue.
  launch::Invocation invocation = in_copy(copy, job, recorder_for(request.name));
  Attempt attempt{create_new(options.folder / (request.name + ".log"))};
  if (!options.prepare.empty()) attempt.outcome = prepare(job, request, copy, attempt.log);
  if (attempt.outcome.failure.empty())
    attempt.outcome = supervisor.run(std::move(invocation), attempt.log, limit);
  if (trial_) trial_->rescue_changed_files();
  measure(trace_of(request.name), attempt);
  return attempt;
}

std::vector<Runner::Attempt> Runner::attempt_together(const launch::JobCommand& job, const Request& request,
                                                      std::span<const std::vector<std::string>> wrappers) {
  const std::vector<WorkingCopy> copies = new_copies(wrappers.size());
  std::vector<launch::Invocation> invocations;
  std::vector<std::string> traces;
  for (std::size_t i = 0; i < copies.size(); ++i) {
    std::vector<std::string> words = wrappers[i];
    std::ranges::move(recorder_for(traces.emplace_back(copies[i].path / ".mpiwhy-side-by-side")),
                      std::back_inserter(words));
    invocations.push_back(in_copy(&copies[i], job, words));
  }
  const std::string log = create_new(options.folder / (request.name + ".log"));
  launch::Outcome prepared;
  for (std::size_t i = 0; i < copies.size() && !options.prepare.empty() && prepared.failure.empty(); ++i) {
    if (i == 1 &&
        2 * copies.size() * bytes_in(copies[0].path) > formats::folder::free_space_in(copies[0].path).bytes)
      prepared.failure = "was not run, as the disk has no room for what --prepare makes for each";
    else
      prepared = prepare(job, request, &copies[i], log);
  }
  std::vector<Attempt> attempts;
  for (const launch::Outcome& outcome :
       prepared.failure.empty() ? supervisor.run_together(std::move(invocations), log, options.time_limit)
                                : std::vector{prepared})
    attempts.push_back({log, outcome});
  trial_->rescue_changed_files();
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    measure(traces[i], attempts[i]);
    if (!attempts[i].run || !attempts[0].run) continue;
    const auto end_of = [&](std::size_t one) {
      return fs::last_write_time(formats::folder::anchor_in(traces[one]));
    };
    if (2 * std::chrono::abs(end_of(i) - end_of(0)) < attempts[i].run->whole_wall()) continue;
    attempts[i] = {log, {"did not run at the same time as the others"}};
  }
  return attempts;
}

void Runner::measure(const std::string& trace, Attempt& attempt) const {
  std::string& failure = attempt.outcome.failure;
  if (!failure.empty()) return;
  try {
    Run run = options.measure(trace);
    if (launcher_mismatch(run))
      failure = "ran as several jobs of one rank, since its launcher does not match its MPI";
    else if (ended_early(run) || run.ranks.size() != run.job->ranks.size())
      failure = "did not finish on all ranks, or its hosts do not share the folder";
    else
      attempt.run = std::move(run);
  } catch (const formats::InputError& error) {
    failure = std::string("left no trace that can be read (") + error.what() + ")";
  }
}

}  // namespace mpiwhy::experiments
