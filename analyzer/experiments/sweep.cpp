#include "analyzer/experiments/sweep.hpp"

#include <fmt/format.h>

#include "analyzer/experiments/files.hpp"
#include "analyzer/experiments/run_note.hpp"
#include "analyzer/experiments/sweep_inputs.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/json.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/layout.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;

// A run's note changes its name when the run has finished.
std::string note_of(const Runner& runner, const SweepRun& run, bool finished) {
  return runner.trace_of(run.name) + (finished ? ".finished" : ".started");
}

Noted noted_for(const Runner& runner, const SweepRun& run, bool finished) {
  return noted_in(contents_of(note_of(runner, run, finished)), run.job, runner.options.prepare);
}

// A run that did not finish may be done again with any command.
void refuse_others_files(const Runner& runner, const SweepRun& run) {
  const auto refuse = [](const std::string& path, const char* whose) {
    throw formats::InputError(path,
                              fmt::format("is there already, {}; choose another folder with -o", whose));
  };
  bool has_note = false;
  for (const bool finished : {false, true}) {
    const std::string note = note_of(runner, run, finished);
    if (!is_taken(note)) continue;
    has_note = true;
    const Noted noted = noted_for(runner, run, finished);
    if (noted == Noted::no_note) refuse(note, "and no sweep wrote it");
    if (noted == Noted::other_command && finished)
      refuse(runner.trace_of(run.name), "from another command, --prepare or value of a variable");
  }
  if (!has_note && is_taken(runner.trace_of(run.name)))
    refuse(runner.trace_of(run.name), "from another command");
}

// Takes the secrets out of an earlier release's notes, and warns of runs that cannot be checked.
void review_notes(Runner& runner, std::span<const SweepRun> plan) {
  std::vector<std::string> unchecked;
  for (const SweepRun& run : plan) {
    const Noted noted = noted_for(runner, run, true);
    if (noted == Noted::same_in_full) overwrite(note_of(runner, run, true), note_for(run.job, ""));
    if (noted == Noted::same_as_far_as_shown) unchecked.push_back(run.name);
  }
  if (unchecked.empty()) return;
  runner.warnings.push_back(
      fmt::format("The command of {} from before could be checked only in part: the rest is left out of the "
                  "folder, as it "
                  "may be a secret. If you have changed it, choose another folder with -o.",
                  words::list(unchecked)));
}

// What the user or the job has put beside it stays.
void remove_trace(const std::string& trace) {
  namespace folder = formats::folder;
  if (!fs::is_directory(trace)) return;
  for (const std::string& part :
       {folder::anchor_in(trace), folder::archive_in(trace) + ".def", folder::archive_in(trace),
        folder::work_folder(trace), folder::spent_folder(trace)})
    fs::remove_all(part);
}

Runner::Attempt run_anew(Runner& runner, const SweepRun& run) {
  const std::string note = note_of(runner, run, false);
  refuse_others_files(runner, run);  // the job may have made some since
  remove_trace(runner.trace_of(run.name));
  overwrite(note, note_for(run.job, runner.options.prepare));
  fs::remove(note_of(runner, run, true));
  Runner::Attempt attempt = runner.attempt(run.job, {run.name, run.wanted});
  if (attempt.run && !is_taken(note_of(runner, run, true))) fs::rename(note, note_of(runner, run, true));
  return attempt;
}

}  // namespace

std::vector<SweepRun> plan_sweep(const launch::JobCommand& job, std::span<const launch::Layout> layouts,
                                 std::span<const std::string> hosts, std::uint32_t repeats) {
  std::vector<SweepRun> plan;
  for (std::uint32_t repeat = 1; repeat <= repeats; ++repeat) {
    for (const launch::Layout& layout : layouts) {
      std::string name = fmt::format("{}x{}", layout.hosts, layout.ranks_per_host);
      if (layout.threads) name += fmt::format("x{}", *layout.threads);
      plan.push_back(
          {name, repeat == 1 ? name : fmt::format("{}-{}", name, repeat), layout, job.with(layout, hosts)});
    }
  }
  return plan;
}

std::vector<std::string> conflicts_in(std::span<const SweepRun> plan) {
  std::set<std::string> warnings;
  for (const SweepRun& run : plan) {
    for (const std::string& option : run.job.overruled())
      warnings.insert(
          fmt::format("`{}` contradicts the layout {}, and is replaced there.", option, run.layout));
    for (const std::string& option : run.job.tied_to_a_layout())
      warnings.insert(
          fmt::format("`{}` stays in the command, but may contradict a layout: it is for a fixed number of "
                      "CPUs, GPUs or ranks.",
                      option));
  }
  return {warnings.begin(), warnings.end()};
}

Swept sweep(Runner& runner, std::span<const SweepRun> plan) {
  const fs::path& folder = runner.options.folder;
  for (const SweepRun& run : plan) refuse_others_files(runner, run);
  fs::create_directories(folder);
  // A second sweep would take the first one's running job for a leftover.
  FileLock lock = try_to_lock(folder / ".sweep-lock");
  if (!lock)
    throw formats::InputError(folder, "another sweep is running there; choose another folder with -o");
  SweepInputs inputs(runner, plan[0].job);
  review_notes(runner, plan);
  const auto is_done = [&](const SweepRun& run) {
    return noted_for(runner, run, true) != Noted::no_note && fs::exists(runner.trace_of(run.name));
  };
  const std::size_t done = std::ranges::count_if(plan, is_done);
  runner.options.tell(fmt::format(
      "sweep will run the job {}{}. Its output goes to {}/*.log.", words::counted(plan.size() - done, "time"),
      done > 0 ? fmt::format(", and has {} from before", words::counted(done, "run")) : "", folder.string()));
  if (done < plan.size()) runner.options.tell(runner.notice());
  Swept swept{.has_new_runs = done < plan.size(), .lock = std::move(lock)};
  std::set<std::string> failed;
  for (const SweepRun& run : plan) {
    std::optional<Run> measured;
    if (is_done(run)) {
      measured = runner.options.measure(runner.trace_of(run.name));
    } else if (runner.supervisor.interruption() == 0 && !failed.contains(run.layout)) {
      Runner::Attempt attempt = run_anew(runner, run);
      inputs.forget_outputs();
      measured = std::move(attempt.run);
      if (measured) {
        runner.options.tell(
            fmt::format("{} took {}", run.name, words::seconds(seconds(measured->whole_wall()))));
      } else {
        failed.insert(run.layout);
        runner.warnings.push_back(
            fmt::format("{} {}, and is left out; see {}", run.name, attempt.outcome.failure, attempt.log));
      }
    }
    if (!measured) continue;
    // A preparation may build the program for each layout.
    if (!swept.runs.empty() && done > 0 && runner.options.prepare.empty() &&
        !runner.options.work_rules.assumed_same)
      refuse_other_builds(swept.runs[0], *measured);
    const Job& job = *measured->job;
    if (job.hosts.size() != run.wanted.hosts || job.ranks_per_host() != run.wanted.ranks_per_host)
      runner.warnings.push_back(
          fmt::format("{} ran as {}: the launcher placed the ranks otherwise. Name the hosts with --hosts.",
                      run.name, layout_of(*measured)));
    if (const auto threads = job.settings.find("OMP_NUM_THREADS");
        run.wanted.threads && threads != job.settings.end() &&
        threads->second != std::to_string(*run.wanted.threads))
      runner.warnings.push_back(
          fmt::format("{} ran with OMP_NUM_THREADS={}: a script or wrapper in the command sets it.", run.name,
                      threads->second));
    swept.runs.push_back(std::move(*measured));
    swept.planned.push_back(&run);
  }
  if (runner.supervisor.interruption() != 0)
    runner.warnings.emplace_back("The sweep was interrupted. The same command goes on from here.");
  return swept;
}

fs::file_time_type start_of(const Runner& runner, const SweepRun& run) {
  std::error_code gone;  // then it is the earliest time
  return fs::last_write_time(note_of(runner, run, true), gone);
}

views::Answer answer_for(const Runner& runner, std::span<const SweepRun> plan) {
  const std::string verdict = fmt::format("Nothing was run. It would run the job {}, in this order.",
                                          words::counted(plan.size(), "time"));
  const auto json = [=, &runner] {
    views::Json runs = views::Json::array();
    for (const SweepRun& run : plan)
      runs.push_back({{"name", runner.trace_of(run.name)},
                      {"layout", run.layout},
                      {"command", run.job.words(runner.recorder_for(run.name))}});
    return views::Json{{"verdict", verdict}, {"runs", runs}};
  };
  const auto document = [=, &runner] {
    views::Verbatim commands;
    for (const SweepRun& run : plan)
      commands.lines.push_back(words::command(run.job.words(runner.recorder_for(run.name))));
    return views::Document{"mpiwhy sweep", verdict, {{"", {commands}}}};
  };
  return {runner.warnings, json, document, [=] {
            return views::table_of(json()["runs"], {"name", "layout"});
          }};
}

}  // namespace mpiwhy::experiments
