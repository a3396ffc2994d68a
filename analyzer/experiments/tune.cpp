#include "analyzer/experiments/tune.hpp"

#include <fmt/format.h>

#include <utility>

#include "analyzer/experiments/files.hpp"
#include "analyzer/model/repeats.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/wording/commands.hpp"
#include "analyzer/wording/findings.hpp"
#include "formats/base/input_error.hpp"
#include "formats/base/statistics.hpp"
#include "formats/folder/listing.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

// A run that takes this much longer than the best cannot win, and may hang.
constexpr double hopeless_factor = 2, hopeless_seconds = 10;
// Of each command. Each look at the test is a chance for noise to pass it.
constexpr std::size_t most_repeats = 5;

std::string name_of_run(std::size_t index) { return fmt::format("run-{}", index + 1); }

bool have_same_words(const launch::JobCommand& a, const launch::JobCommand& b) {
  return std::ranges::is_permutation(a.words(), b.words());
}

bool is_gain(double before, double after) { return after < (1 - least_finding_share) * before; }

class Tuner {
 public:
  Tuner(Runner& runner, launch::JobCommand job, const TuneLimits& limits,
        std::function<void(const Tuning&)> keep)
      : runner_(runner), job_(std::move(job)), limits_(limits), keep_(std::move(keep)) {}

  Tuning run() && {
    Runner::Attempt first = attempt(job_, "as given");
    if (!first.run)
      throw formats::InputError(first.log, fmt::format("the job as given {}; this file has its output{}",
                                                       first.outcome.failure, runner_.hint()));
    tuning_.wall_as_given = seconds(first.run->whole_wall());
    adopt(0, std::move(first), tuning_.wall_as_given);
    while (try_next_fix()) continue;
    keep();
    return std::move(tuning_);
  }

 private:
  bool has_runs_left() {
    return tuning_.runs.size() < limits_.runs && runner_.supervisor.interruption() == 0;
  }

  void keep() {
    tuning_.warnings = runner_.warnings;
    keep_(tuning_);
  }

  // It has a run only if that finished and did the same work.
  Runner::Attempt attempt(const launch::JobCommand& job, const std::string& change, bool is_repeat = false) {
    const bool is_first = tuning_.runs.empty();
    if (!is_first) keep();
    const std::string name = name_of_run(tuning_.runs.size());
    runner_.options.tell(
        fmt::format("{}: {}", name, is_repeat ? change : words::command(job.screened().words())));
    Runner::Attempt attempt = runner_.attempt(job, {.name = name, .time_limit = limit_});
    Trial& trial = tuning_.runs.emplace_back(Trial{runner_.trace_of(name), change, job});
    if (!attempt.run) {
      trial.outcome = attempt.outcome.failure;
      runner_.warnings.push_back(fmt::format("{} {}; see {}", name, trial.outcome, attempt.log));
    } else {
      trial.wall = seconds(attempt.run->whole_wall());
      compare::WorkRules rules = runner_.options.work_rules;
      rules.may_compute_faster = !have_same_words(job, job_);
      const auto difference =
          is_first ? std::nullopt : compare::difference_in_work(best_, *attempt.run, rules);
      trial.same_work = !difference;
      trial.outcome = difference ? "did not do the same work" : is_repeat ? repeat_outcome : "";
      if (difference) {
        runner_.warnings.push_back(compare::left_out_for(*attempt.run, *difference));
        attempt.run.reset();
      }
    }
    return attempt;
  }

  void adopt(std::size_t index, Runner::Attempt attempt, double wall) {
    best_ = std::move(attempt.run).value_or(Run());
    limit_ = hopeless_factor * attempt.outcome.seconds + hopeless_seconds;
    tuning_.best = index;
    tuning_.best_wall = wall;
    tuning_.runs[index].kept = true;
    const std::vector<Finding> earlier = std::exchange(tuning_.left, findings_of(best_));
    // A reason may show in one run and not in the next. Its fix is worth a try while its cause is there.
    for (Finding& finding : tuning_.left) {
      const auto same = std::ranges::find(earlier, finding.cause, &Finding::cause);
      if (finding.fix || same == earlier.end() || !same->fix) continue;
      finding.fix = same->fix;
      Saving& saving = finding.fix->saving;
      saving.at_most = std::min(saving.at_most, finding.seconds);
      if (saving.promised) saving.promised = saving.at_most;
    }
  }

  bool may_try(const Fix& fix) {
    if (std::ranges::any_of(tried_, [&](const Fix& other) { return fix.is_like(other); }) ||
        have_same_words(job_, job_.with(fix)))
      return false;
    if (!fix.ranks || limits_.may_change_ranks) return true;
    tuning_.ending = "The fix that is left changes the number of ranks, which --change-ranks allows.";
    return false;
  }

  // Of each finding's first fix that is untried, the one that saves most.
  std::optional<Fix> next_fix() {
    std::optional<Fix> best;
    tuning_.ending = "mpiwhy has no other flag or variable to propose.";
    for (const Finding& finding : tuning_.left) {
      if (best && finding.basis == Basis::assumed) break;
      std::vector<Fix> fixes = finding.other_fixes;
      if (finding.fix) fixes.insert(fixes.begin(), *finding.fix);
      const auto fix = std::ranges::find_if(fixes, [&](const Fix& one) { return may_try(one); });
      if (fix != fixes.end() && (!best || fix->saving.at_most > best->saving.at_most)) best = *fix;
    }
    return best;
  }

  // Runs the best command and that of the trial in turns, while the gain lasts and is in doubt. Earlier runs
  // of the best one do not count, as they may have filled a cache. Returns why the gain fails, if it does.
  std::optional<std::string> refuted(std::size_t index, RepeatTimes& times) {
    const launch::JobCommand changed = tuning_.runs[index].job;
    while (times.is_real() != true && times.a.size() < most_repeats && has_runs_left()) {
      const bool is_old = times.a.size() < times.b.size();
      const auto again =
          attempt(is_old ? job_ : changed, name_of_run(is_old ? tuning_.best : index) + " again", true);
      if (!again.run) return "could not be repeated";
      (is_old ? times.a : times.b).push_back(seconds(again.run->whole_wall()));
      if (!is_gain(median(times.a), median(times.b))) return "no gain when both were run again";
    }
    if (const auto real = times.is_real())
      return *real ? std::nullopt : std::optional("no gain above the noise");
    RepeatTimes with_earlier = times;
    with_earlier.a.push_back(tuning_.best_wall);
    if (!with_earlier.differ_significantly()) return not_confirmed;
    runner_.warnings.push_back(fmt::format(
        "The gain of {} rests on fewer than {} new runs of each command; more --runs would make it surer.",
        name_of_run(index), RepeatTimes::fewest_for_a_test));
    return std::nullopt;
  }

  void try_fix(const Fix& fix) {
    const launch::JobCommand changed = job_.with(fix);
    const std::size_t index = tuning_.runs.size();
    std::string change = wording::spelled(*best_.job, fix);
    std::erase(change, '`');
    if (change.empty()) change = "without " + words::list(fix.remove);
    if (!changed.overruled().empty()) change += ", in place of " + words::list(changed.overruled());
    Runner::Attempt result = attempt(changed, change);

    RepeatTimes times;
    std::optional<std::string> failure = tuning_.runs[index].outcome;
    if (result.run && result.run->job->ranks.size() != fix.ranks.value_or(best_.job->ranks.size())) {
      failure = "had another number of ranks";
    } else if (result.run && gpus_in_use(*result.run) < gpus_in_use(best_)) {
      failure = "used fewer GPUs";
    } else if (result.run) {
      times.b = {seconds(result.run->whole_wall())};
      failure = is_gain(tuning_.best_wall, times.b[0]) ? refuted(index, times) : "no gain above the noise";
    }
    if (!times.a.empty()) tuning_.best_wall = median(times.a);
    if (tuning_.best == 0) tuning_.wall_as_given = tuning_.best_wall;
    Trial& trial = tuning_.runs[index];
    trial.before = tuning_.best_wall;
    if (fix.saving.promised) trial.predicted = tuning_.best_wall - *fix.saving.promised;
    // A gain that was not confirmed is not shown as one.
    if (!times.b.empty() && (!failure || !is_gain(tuning_.best_wall, median(times.b))))
      trial.after = median(times.b);
    trial.outcome = failure.value_or("");
    if (failure) return;
    job_ = changed;
    adopt(index, std::move(result), median(times.b));
  }

  bool try_next_fix() {
    const std::optional<Fix> fix = next_fix();
    const auto unconfirmed = std::ranges::find(tuning_.runs, not_confirmed, &Trial::outcome);
    if (runner_.supervisor.interruption() != 0)
      tuning_.ending = "It was interrupted; these are the results so far.";
    else if (unconfirmed != tuning_.runs.end())
      tuning_.ending = fmt::format("{} may be faster, which more --runs would show.",
                                   name_of_run(unconfirmed - tuning_.runs.begin()));
    else if (fix && !has_runs_left())
      tuning_.ending = "There is another fix to try, which more --runs would allow.";
    else if (std::ranges::count(tuning_.runs, std::optional(false), &Trial::same_work) > 0)
      tuning_.ending = fmt::format(
          "Not all runs did the same work, and those show no gain. If the job resumes from files that it "
          "left, remove them with --prepare. {}",
          compare::same_work_hint);
    if (!fix || !has_runs_left()) return false;
    try_fix(tried_.emplace_back(*fix));
    return true;
  }

  static constexpr const char* not_confirmed = "too few runs to confirm it";

  Runner& runner_;
  launch::JobCommand job_;
  TuneLimits limits_;
  std::function<void(const Tuning&)> keep_;
  Tuning tuning_;
  Run best_;
  std::optional<double> limit_;
  std::vector<Fix> tried_;
};

}  // namespace

Tuning tune(Runner& runner, const launch::JobCommand& job, const TuneLimits& limits,
            const std::function<void(const Tuning&)>& keep) {
  return Tuner(runner, job, limits, keep).run();
}

Tuning plan_tuning(const Runner& runner, const launch::JobCommand& job, const TuneLimits& limits) {
  return {.runs = {{runner.trace_of(name_of_run(0)), "as given", job}},
          .ending =
              fmt::format("It would run the job up to {}: first as below, and then with each fix that a "
                          "trace suggests, and again to confirm a gain. A fix "
                          "changes binding, mapping, threads or transport; never the program's arguments{}.",
                          words::counted(limits.runs, "time"),
                          limits.may_change_ranks ? "" : ", nor the number of ranks"),
          .warnings = runner.warnings,
          .recorder = runner.recorder_for(name_of_run(0))};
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
