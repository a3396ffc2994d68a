#include "analyzer/experiments/sweep_inputs.hpp"

#include <nlohmann/json.hpp>

#include "analyzer/experiments/digest.hpp"
#include "analyzer/experiments/file_kinds.hpp"
#include "analyzer/launch/installation.hpp"
#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/listing.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* inputs_author = "mpiwhy sweep";
constexpr std::uint64_t largest_digested_file = 16'000'000, most_digested_bytes = 200'000'000;

// Version control, and the sweep's batch script, whose time limit may have been raised since.
bool is_bookkeeping(const fs::path& name, const fs::path& file) {
  const auto is_hidden = [](const fs::path& part) {
    return formats::text::is_among(part.string(), ".git .hg .svn __pycache__");
  };
  if (std::ranges::any_of(name, is_hidden)) return true;
  const std::string text = formats::folder::read_file(file, 2) == "#!" ? small_text_of(file) : "";
  return formats::text::contains(text, "\n#SBATCH") && formats::text::contains(text, "mpiwhy") &&
         formats::text::contains(text, " sweep ");
}

// When the first of them started; empty if the folder has none.
std::optional<std::int64_t> first_finished_run(const fs::path& folder) {
  std::optional<std::int64_t> first;
  for (const std::string& name : formats::folder::list_folder(folder)) {
    const fs::path note = folder / name;
    if (note.extension() == ".finished" && is_taken(folder / note.stem()))
      first = std::min(first.value_or(INT64_MAX), stamp_of(note).modified_ns);
  }
  return first;
}

void refuse_changed(const Runner& runner, const std::vector<std::string>& names) {
  if (names.empty() || runner.options.work_rules.assumed_same) return;
  throw formats::InputError(
      runner.options.folder,
      fmt::format(
          "its runs started from other files: {} changed or went since. Choose another folder with -o; "
          "or, if the job does not depend on that, add --assume-same-work",
          words::list(names)));
}

}  // namespace

SweepInputs::SweepInputs(Runner& runner, const launch::JobCommand& job)
    : note_(runner.options.folder / ".sweep-inputs") {
  list(runner, job);
  const json noted = json::parse(contents_of(note_), nullptr, false);
  const bool is_ours = noted.is_object() && noted.value("written_by", json()) == inputs_author;
  if (is_taken(note_) && !is_ours)
    throw formats::InputError(note_,
                              "is there already, and no sweep wrote it; choose another folder with -o");
  const auto first_run = first_finished_run(runner.options.folder);
  if (first_run && is_ours) {
    compare_with(noted.value("files", json::object()), runner);
  } else if (first_run) {
    if (stamp_of(launch::file_behind(job.program())).modified_ns > *first_run)
      refuse_changed(runner, {job.program()});
    runner.warnings.emplace_back(
        "The runs from before have no note of their input files. If you have changed any, choose another "
        "folder with -o.");
  }
  write();
}

void SweepInputs::list(const Runner& runner, const launch::JobCommand& job) {
  const WorkingFiles& working = runner.working_files();
  // Each allocation has other hosts.
  const launch::LauncherOption* const hosts = job.option("hostfile machinefile machine f F nodefile");
  std::error_code unknown;
  std::uint64_t digested = 0;
  const auto add = [&](const fs::path& name, const fs::path& path, bool is_copied) {
    const Stamp stamp = stamp_of(path);
    if (stamp.bytes == 0 || (hosts && fs::equivalent(path, hosts->value(), unknown)) ||
        is_bookkeeping(name, path))
      return;
    const auto [file, is_new] =
        files_.try_emplace(words::harmless(name.string()), File{path, stamp, is_copied});
    if (is_new && stamp.bytes <= largest_digested_file && (digested += stamp.bytes) <= most_digested_bytes)
      file->second.digest = digest_of(contents_of(path));
  };
  for (const WorkingFiles::Entry& entry : working.entries) {
    if (entry.may_be_input) add(working.name_of(entry), entry.source, !runner.options.in_place);
  }
  std::vector<fs::path> named = files_named_in(runner.words());
  named.push_back(launch::file_behind(job.program()));
  for (const fs::path& path : named) {
    const fs::path whole = fs::weakly_canonical(path);
    const bool is_relative = path.is_relative() || is_within(whole, working.folder);
    add(is_relative ? whole.lexically_relative(working.folder) : whole, whole, false);
  }
  if (fs::is_regular_file("/dev/stdin", unknown))
    add("standard input", fs::canonical("/dev/stdin", unknown), false);
}

void SweepInputs::compare_with(const json& earlier, Runner& runner) {
  std::vector<std::string> changed, added;
  for (const auto& [name, was] : earlier.items()) {
    const auto is_same = [&was = was](const File& file) {
      return was.value("bytes", json()) == file.stamp.bytes &&
             (was.value("modified_ns", json()) == file.stamp.modified_ns ||
              (!file.digest.empty() && was.value("digest", json()) == file.digest));
    };
    const auto now = files_.find(name);
    if (now == files_.end() || !was.is_object() ||
        !(is_same(now->second) || is_log_of_an_experiment(now->second.path)))
      changed.push_back(name);
  }
  refuse_changed(runner, changed);
  for (const auto& [name, file] : files_) {
    if (file.is_copied && !earlier.contains(name) && !is_log_of_an_experiment(file.path))
      added.push_back(name);
  }
  if (!added.empty())
    runner.warnings.push_back(fmt::format(
        "The runs from before did not have {}. If the job reads that, choose another folder with -o.",
        words::list(added)));
  std::erase_if(files_, [&](const auto& entry) {
    return !earlier.contains(entry.first) || is_log_of_an_experiment(entry.second.path);
  });
}

void SweepInputs::forget_outputs() {
  const auto was_written = [](const auto& entry) {
    const File& file = entry.second;
    return !file.is_copied && stamp_of(file.path) != file.stamp &&
           (may_be_output(file.path) || !is_taken(file.path));
  };
  if (std::erase_if(files_, was_written) > 0) write();
}

void SweepInputs::write() const {
  json files = json::object();
  for (const auto& [name, file] : files_)
    files[name] = {
        {"bytes", file.stamp.bytes}, {"modified_ns", file.stamp.modified_ns}, {"digest", file.digest}};
  // A kill must leave the old note or the new one.
  const fs::path draft = create_new(note_.string() + "_draft");
  overwrite(draft, json{{"written_by", inputs_author}, {"files", files}}.dump() + '\n');
  fs::rename(draft, note_);
}

void refuse_other_builds(const Run& earlier, const Run& later) {
  for (const auto& [path, build_id] : later.job->libraries) {
    const auto same = earlier.job->libraries.find(path);
    if (same != earlier.job->libraries.end() && same->second != build_id)
      throw formats::InputError(path,
                                fmt::format("{} and {} loaded different builds of it, so they cannot be "
                                            "compared; choose another folder with -o",
                                            earlier.name, later.name));
  }
}

}  // namespace mpiwhy::experiments
