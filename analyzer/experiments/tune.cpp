#include "analyzer/experiments/tune.hpp"

#include <fmt/format.h>

#include <utility>

#include "analyzer/experiments/files.hpp"
#include "analyzer/findings/advice.hpp"
#include "analyzer/findings/findings.hpp"
#include "analyzer/model/statistics.hpp"
#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/listing.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

// Runs of one job seldom differ by this share, so a larger gain needs no repeat to be believed.
constexpr double clear_gain = 0.2;
// A trial is mostly far shorter than the job that it stands for, and start-up is paid once.
constexpr double least_startup_saving = 1;
// A run that takes this much longer than the best cannot win, and may hang.
constexpr double hopeless_factor = 2, hopeless_seconds = 10;

std::string name_of_run(std::size_t index) { return fmt::format("run-{}", index + 1); }

class Tuner {
 public:
  Tuner(Bench& bench, launch::JobCommand job, const TuneLimits& limits)
      : bench_(bench), job_(std::move(job)), limits_(limits) {}

  Tuning run(const std::function<void(const Tuning&)>& keep) && {
    Bench::Attempt first = attempt(job_, "as given");
    if (!first.run)
      throw formats::InputError(
          first.log, fmt::format("the job as given {}; this file has its output", first.outcome.failure));
    adopt(0, std::move(first));
    for (keep(tuning_); try_next_fix();) keep(tuning_);
    keep(tuning_);
    return std::move(tuning_);
  }

 private:
  bool has_runs_left() { return tuning_.runs.size() < limits_.runs && bench_.supervisor.interruption() == 0; }

  Bench::Attempt attempt(const launch::JobCommand& job, const std::string& change) {
    const std::string name = name_of_run(tuning_.runs.size());
    bench_.tell(fmt::format("{}: {}", name, words::command(job.screened().words())));
    Bench::Attempt attempt = bench_.attempt(job, name, limit_);
    Trial& trial = tuning_.runs.emplace_back(Trial{bench_.trace_of(name), change, job});
    if (attempt.run) trial.wall = seconds(attempt.run->whole_wall());
    trial.outcome = attempt.outcome.failure;
    if (!attempt.run)
      tuning_.warnings.push_back(fmt::format("{} {}; see {}", name, trial.outcome, attempt.log));
    return attempt;
  }

  void adopt(std::size_t index, Bench::Attempt attempt) {
    best_ = std::move(attempt.run).value_or(Run());
    walls_ = {seconds(best_.whole_wall())};
    limit_ = hopeless_factor * attempt.outcome.seconds + hopeless_seconds;
    tuning_.best = index;
    tuning_.runs[index].kept = true;
    const std::vector<Finding> earlier = std::exchange(tuning_.left, findings_of(best_));
    // A reason may show in one run and not in the next. Its fix is worth a try while its cause is there.
    for (Finding& finding : tuning_.left) {
      const auto same = std::ranges::find(earlier, finding.cause, &Finding::cause);
      if (finding.fix || same == earlier.end() || !same->fix) continue;
      finding.fix = same->fix;
      finding.fix->saves = std::min(same->fix->saves.value_or(0), finding.seconds);
    }
  }

  std::optional<Fix> next_fix() {
    std::optional<Fix> best;
    tuning_.ending = "mpiwhy has no other flag or variable to propose.";
    for (const Finding& finding : tuning_.left) {
      const std::optional<Fix>& fix = finding.fix;
      if (!fix || std::ranges::any_of(tried_, [&](const Fix& other) { return fix->is_like(other); }))
        continue;
      if (finding.cause == Cause::startup && fix->saves < least_startup_saving)
        tuning_.ending = "The fix that is left saves under a second of start-up, and was not tried.";
      else if (fix->ranks && !limits_.may_change_ranks)
        tuning_.ending = "The fix that is left changes the number of ranks, which --change-ranks allows.";
      else if (!best || fix->saves > best->saves)
        best = fix;
    }
    return best;
  }

  // Repeats the best run where the gain leaves a doubt.
  bool is_above_noise(double wall) {
    const auto gain = [&] { return 1 - wall / std::ranges::min(walls_); };
    if (gain() > least_finding_share && gain() < clear_gain && walls_.size() == 1 && has_runs_left()) {
      if (const auto again = attempt(job_, "the best so far, again").run)
        walls_.push_back(seconds(again->whole_wall()));
      if (walls_.size() > 1) tuning_.runs.back().outcome = "shows the noise";
    }
    const auto [least, most] = std::ranges::minmax(walls_);
    return gain() > std::max(least_finding_share, most / least - 1);
  }

  bool try_next_fix() {
    const std::optional<Fix> fix = next_fix();
    if (bench_.supervisor.interruption() != 0)
      tuning_.ending = "It was interrupted; these are the results so far.";
    else if (fix && !has_runs_left())
      tuning_.ending = "There is another fix to try, which more --runs would allow.";
    if (!fix || !has_runs_left()) return false;

    tried_.push_back(*fix);
    const launch::JobCommand changed = job_.with(*fix);
    const std::size_t index = tuning_.runs.size();
    const double before = median(walls_);
    std::string change = advice::spelled(*best_.job, *fix);
    std::erase(change, '`');
    Bench::Attempt result = attempt(changed, change.empty() ? "without " + words::list(fix->remove) : change);
    tuning_.runs[index].before = before;
    tuning_.runs[index].predicted = before - fix->saves.value_or(0);
    if (!result.run) return true;
    if (result.run->job->ranks.size() != fix->ranks.value_or(best_.job->ranks.size())) {
      tuning_.runs[index].outcome = "had another number of ranks";
    } else if (is_above_noise(seconds(result.run->whole_wall()))) {
      job_ = changed;
      adopt(index, std::move(result));
    } else {
      tuning_.runs[index].outcome = "no gain above the noise";
    }
    return true;
  }

  Bench& bench_;
  launch::JobCommand job_;
  TuneLimits limits_;
  Tuning tuning_;
  Run best_;
  std::vector<double> walls_;  // of the best command
  std::optional<double> limit_;
  std::vector<Fix> tried_;
};

}  // namespace

Tuning tune(Bench& bench, const launch::JobCommand& job, const TuneLimits& limits,
            const std::function<void(const Tuning&)>& keep) {
  return Tuner(bench, job, limits).run(keep);
}

Tuning plan_tuning(const Bench& bench, const launch::JobCommand& job, const TuneLimits& limits) {
  return {.runs = {{bench.trace_of(name_of_run(0)), "as given", job}},
          .ending =
              fmt::format("It would run the job up to {}: first as below, and then with each fix that a "
                          "trace suggests. A fix "
                          "changes binding, mapping, threads or transport; never the program's arguments{}.",
                          words::counted(limits.runs, "time"),
                          limits.may_change_ranks ? "" : ", nor the number of ranks"),
          .recorder = bench.recorder_for(name_of_run(0))};
}

std::filesystem::path folder_for_tuning(const std::filesystem::path& asked) {
  const auto has_runs = [](const std::filesystem::path& folder) {
    return std::ranges::any_of(formats::folder::list_folder(folder), [](std::string_view name) {
      return name == "run-1.log" || (name.starts_with("run-") && formats::text::to_count(name.substr(4)));
    });
  };
  if (!has_runs(asked)) return asked;
  std::filesystem::path stem = (asked / "").parent_path();
  // Beside these there is no name to number.
  if (formats::text::is_among(stem.filename().string(), ". ..") || !stem.has_filename())
    stem /= "mpiwhy-tune";
  std::filesystem::path folder = stem;
  for (int copy = 2; has_runs(folder) || (is_taken(folder) && !is_directory(folder)); ++copy)
    folder = fmt::format("{}-{}", stem.string(), copy);
  return folder;
}

Tuning screened(Tuning tuning) {
  for (Trial& trial : tuning.runs) trial.job = trial.job.screened();
  return tuning;
}

}  // namespace mpiwhy::experiments
