#include "analyzer/summary/summary.hpp"

#include <filesystem>

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/recovery.hpp"
#include "analyzer/cli/trace_search.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/study/study.hpp"
#include "analyzer/timelines/memory.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/journals.hpp"
#include "formats/folder/liveness.hpp"

namespace mpiwhy::commands {
namespace {

// To open a pipe would wait for ever, and hold up all the other traces.
void require_plain_files(const std::string& trace) {
  namespace fs = std::filesystem;
  const auto require_plain = [](const fs::directory_entry& file) {
    if (std::error_code ignored; file.is_other(ignored))
      throw formats::InputError(file.path(), "not a regular file");
  };
  std::error_code ignored;
  const fs::path archive = fs::is_directory(trace, ignored) ? fs::path(formats::folder::archive_in(trace))
                                                            : fs::path(trace).replace_extension();
  require_plain(fs::directory_entry(fs::path(archive) += ".def", ignored));
  for (const fs::path& folder : {archive, fs::path(formats::folder::work_folder(trace))})
    for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) require_plain(file);
}

// `report` would build one, in the job's folder.
void require_archive(const std::string& trace) {
  if (!formats::folder::holds_journals(trace)) return;
  const std::string word = words::shell_word(trace);
  if (formats::folder::shows_life(trace))
    throw formats::InputError(trace, "the job is still running; to look at it: mpiwhy report --live " + word);
  throw formats::InputError(
      trace,
      fmt::format(
          "the job left journals and no archive, as a killed one does; to build it: mpiwhy recover {}{}",
          word, cli::can_recover_in_place(trace) ? "" : " -o OTHER"));
}

summary::Summary summary_under(const std::vector<std::string>& roots) {
  cli::Progress progress;
  auto [traces, warnings] = cli::find_traces(roots, progress);
  if (traces.empty()) {
    for (const std::string& warning : warnings) cli::print_warning(warning);
    throw formats::InputError(words::list(roots),
                              "no trace was found there; `mpiwhy record -o DIR` makes one");
  }
  std::vector<summary::JobRow> jobs;
  const std::size_t count = traces.size();
  for (std::size_t i = 0; i < count; ++i) {
    const std::string& trace = traces[i];
    const std::string activity = fmt::format("{} of {}: {}", i + 1, count, trace);
    const auto show = [&](std::string_view, double) {
      progress.show(activity, static_cast<double>(i) / static_cast<double>(count));
    };
    try {
      show("", 0);
      require_plain_files(trace);
      require_archive(trace);
      jobs.push_back(summary::row_of(measure_trace(trace, {.progress = show})));
    } catch (const std::exception& error) {
      const std::string message = message_of(error);
      warnings.push_back(
          fmt::format("left out {}{}", message.starts_with(trace) ? "" : trace + ": ", message));
    }
  }
  const std::size_t left_out = count - jobs.size();
  return summary::summary_of(std::move(jobs), left_out, std::move(warnings));
}

}  // namespace

int run_summary(const std::vector<std::string>& words) {
  const auto line = cli::parse(
      {.command = "mpiwhy summary",
       .arguments = "DIR...",
       .about = "Finds the traces under these folders, and gives a row for each job, those that lost most\n"
                "core-hours first. It changes nothing there, and steps over a trace that is damaged, still\n"
                "being written or not yet recovered, with a warning.",
       .options = cli::with_output_options(),
       .examples = {"mpiwhy summary /scratch/traces", "mpiwhy summary week1 week2 -o jobs.html"},
       .most_arguments = cli::any_number},
      words);
  if (!line) return exit_done;
  const cli::Output output(*line);
  const summary::Summary result = summary_under(line->arguments);
  output.emit(summary::answer_of(result));
  return exit_done;
}

}  // namespace mpiwhy::commands
