#include "analyzer/experiments/sweep.hpp"

#include <fmt/format.h>
#include <sys/file.h>

#include <cstring>

#include "analyzer/experiments/files.hpp"
#include "analyzer/experiments/run_note.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/json.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/layout.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;

// A run's note changes its name when the run has finished.
std::string note_of(const Bench& bench, const SweepRun& run, bool finished) {
  return bench.trace_of(run.name) + (finished ? ".finished" : ".started");
}

// A run that did not finish may be done again with any command.
void refuse_others_files(const Bench& bench, const SweepRun& run) {
  const auto refuse = [](const std::string& path, const char* whose) {
    throw formats::InputError(path,
                              fmt::format("is there already, {}; choose another folder with -o", whose));
  };
  bool has_note = false;
  for (const bool finished : {false, true}) {
    const std::string note = note_of(bench, run, finished);
    if (!is_taken(note)) continue;
    has_note = true;
    const Noted noted = noted_in(contents_of(note), run.job);
    if (noted == Noted::no_note) refuse(note, "and no sweep wrote it");
    if (noted == Noted::other_command && finished) refuse(bench.trace_of(run.name), "from another command");
  }
  if (!has_note && is_taken(bench.trace_of(run.name)))
    refuse(bench.trace_of(run.name), "from another command");
}

// Takes the secrets out of an earlier release's notes, and warns of runs that cannot be checked.
void review_notes(const Bench& bench, std::span<const SweepRun> plan, std::vector<std::string>& warnings) {
  std::vector<std::string> unchecked;
  for (const SweepRun& run : plan) {
    const std::string note = note_of(bench, run, true);
    const Noted noted = noted_in(contents_of(note), run.job);
    if (noted == Noted::same_in_full) overwrite(note, note_for(run.job));
    if (noted == Noted::same_as_far_as_shown) unchecked.push_back(run.name);
  }
  if (unchecked.empty()) return;
  warnings.push_back(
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

// A second sweep would take the first one's running job for a leftover. Some file systems have no locks.
auto lock_folder(const fs::path& folder) {
  const std::string path = folder / ".sweep-lock";
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "ae"), std::fclose);
  if (!file) throw formats::InputError(path, std::strerror(errno));
  if (flock(fileno(file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw formats::InputError(folder, "another sweep is running there; choose another folder with -o");
  return file;
}

Bench::Attempt run_anew(Bench& bench, const SweepRun& run) {
  const std::string note = note_of(bench, run, false);
  refuse_others_files(bench, run);  // the job may have made some since
  remove_trace(bench.trace_of(run.name));
  overwrite(note, note_for(run.job));
  fs::remove(note_of(bench, run, true));
  Bench::Attempt attempt = bench.attempt(run.job, run.name);
  if (attempt.run && !is_taken(note_of(bench, run, true))) fs::rename(note, note_of(bench, run, true));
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

std::vector<Run> sweep(Bench& bench, std::span<const SweepRun> plan, std::vector<std::string>& warnings) {
  for (const SweepRun& run : plan) refuse_others_files(bench, run);
  fs::create_directories(bench.folder);
  const auto lock = lock_folder(bench.folder);
  review_notes(bench, plan, warnings);
  const auto is_done = [&](const SweepRun& run) {
    return noted_in(contents_of(note_of(bench, run, true)), run.job) != Noted::no_note &&
           fs::exists(bench.trace_of(run.name));
  };
  const std::size_t done = std::ranges::count_if(plan, is_done);
  bench.tell(fmt::format("sweep will run the job {}{}. Its output goes to {}/*.log.",
                         words::counted(plan.size() - done, "time"),
                         done > 0 ? fmt::format(", and has {} from before", words::counted(done, "run")) : "",
                         bench.folder.string()));
  std::vector<Run> runs;
  std::set<std::string> failed;
  for (const SweepRun& run : plan) {
    if (is_done(run)) {
      runs.push_back(bench.measure(bench.trace_of(run.name)));
    } else if (bench.supervisor.interruption() != 0 || failed.contains(run.layout)) {
      continue;
    } else if (Bench::Attempt attempt = run_anew(bench, run); attempt.run) {
      bench.tell(fmt::format("{} took {}", run.name, words::seconds(seconds(attempt.run->whole_wall()))));
      runs.push_back(std::move(*attempt.run));
    } else {
      failed.insert(run.layout);
      warnings.push_back(
          fmt::format("{} {}, and is left out; see {}", run.name, attempt.outcome.failure, attempt.log));
      continue;
    }
    const Job& job = *runs.back().job;
    if (job.hosts.size() != run.wanted.hosts || job.ranks_per_host() != run.wanted.ranks_per_host)
      warnings.push_back(
          fmt::format("{} ran as {}: the launcher placed the ranks otherwise. Name the hosts with --hosts.",
                      run.name, layout_of(runs.back())));
  }
  if (bench.supervisor.interruption() != 0)
    warnings.emplace_back("The sweep was interrupted. The same command goes on from here.");
  return runs;
}

views::Answer answer_for(const Bench& bench, std::span<const SweepRun> plan) {
  const std::string verdict = fmt::format("Nothing was run. It would run the job {}, in this order.",
                                          words::counted(plan.size(), "time"));
  const auto json = [=, &bench] {
    views::Json runs = views::Json::array();
    for (const SweepRun& run : plan)
      runs.push_back({{"name", bench.trace_of(run.name)},
                      {"layout", run.layout},
                      {"command", run.job.words(bench.recorder_for(run.name))}});
    return views::Json{{"verdict", verdict}, {"runs", runs}};
  };
  const auto document = [=, &bench] {
    views::Verbatim commands;
    for (const SweepRun& run : plan)
      commands.lines.push_back(words::command(run.job.words(bench.recorder_for(run.name))));
    return views::Document{"mpiwhy sweep", verdict, {{"", {commands}}}};
  };
  return {{}, json, document, [=] { return views::table_of(json()["runs"], {"name", "layout"}); }};
}

std::string batch_script(std::span<const launch::Layout> layouts, std::span<const std::string> command,
                         const std::string& input) {
  std::uint32_t hosts = 1, cores = 1;
  for (const launch::Layout& layout : layouts) {
    hosts = std::max(hosts, layout.hosts);
    cores = std::max(cores, layout.ranks_per_host * layout.threads.value_or(1));
  }
  return fmt::format(
      "#!/bin/sh\n#SBATCH --job-name=mpiwhy-sweep\n#SBATCH --nodes={}\n#SBATCH --ntasks-per-node={}\n#SBATCH "
      "--exclusive\n"
      "# Add your site's --time, --partition and --account. If the time runs out, submit it again to go on.\n"
      "cd {} || exit\nexec {}{}\n",
      hosts, cores, words::shell_word(fs::current_path().string()), words::command(command),
      input.empty() ? "" : " < " + words::shell_word(input));
}

}  // namespace mpiwhy::experiments
