#include "analyzer/launch/job_command.hpp"

#include <fmt/ranges.h>

#include "analyzer/launch/installation.hpp"
#include "analyzer/launch/variables.hpp"
#include "analyzer/launch/wrappers.hpp"
#include "formats/base/input_error.hpp"
#include "formats/journal/options.hpp"
#include "formats/secrets/arguments.hpp"
#include "formats/secrets/settings.hpp"
#include "formats/secrets/words.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

namespace secrets = formats::secrets;
using formats::InputError;
using Words = std::vector<std::string>;

Words screened_words(std::span<const std::string> words) {
  return secrets::screened(words, [](const std::string& word) {
    std::error_code unknown;
    return std::filesystem::exists(word, unknown);
  });
}

// What runs before the launcher or the program: its words may also be programs, or variables to unset.
Words screened_wrappers(const Words& words) {
  return secrets::screened(words, [](const std::string& word) {
    std::error_code unknown;
    return std::filesystem::exists(word, unknown) ||
           (secrets::is_alphanumeric(word, "_-+.") && (secrets::is_setting(word) || find_program(word)));
  });
}

}  // namespace

Words screened_option(const LauncherOption& option) {
  const Words& words = option.words;
  Words kept = screened_words(words);
  if (formats::text::is_among(option.matter, "binding mapping hosts order") &&
      std::ranges::all_of(words, [](auto& word) { return secrets::is_alphanumeric(word, "-_.,:=+/[]"); }))
    return words;
  // The matter of -x NAME, -genv NAME VALUE and --mca NAME VALUE is a variable.
  if (words.size() > 1 && option.matter.ends_with(words[1]) && secrets::is_alphanumeric(words[1], "_")) {
    kept[1] = words[1];
    if (words.size() > 2) kept[2] = secrets::screened_value(option.matter, words[2]);
  }
  return kept;
}

JobCommand::JobCommand(std::span<const std::string> words) {
  const auto launcher = std::ranges::find_if(words, formats::journal::is_launcher);
  if (launcher == words.end())
    throw InputError(words[0], "the command needs its launcher: mpirun, mpiexec or srun, outside any script");
  launcher_ = launcher_called(*launcher);
  if (launcher_.kind == LauncherKind::unknown)
    throw InputError(*launcher, find_program(*launcher)
                                    ? "neither Open MPI's launcher nor Hydra, so its options are unknown"
                                    : "no such program");
  before_.assign(words.begin(), launcher);
  launcher_word_ = *launcher;
  words = words.subspan(before_.size() + 1);
  options_ = take_options(launcher_.kind, words);
  while (const std::size_t length = wrapper_length(words)) {
    wrappers_.insert(wrappers_.end(), words.begin(), words.begin() + static_cast<std::ptrdiff_t>(length));
    words = words.subspan(length);
  }
  program_.assign(words.begin(), words.end());
  if (program_.empty()) throw InputError(launcher_word_, "no program that can be run follows its options");
  if (std::ranges::count(program_, ":") > 0)
    throw InputError(launcher_word_, "a job of several programs (':') cannot be laid out anew");
  if (file_of(program_[0]) == "mpiwhy")
    throw InputError(launcher_word_, "leave `mpiwhy record` out of the command: each run is recorded anyway");
  // The recorder goes before this word, so it must not be one of the program's arguments.
  const auto program = as_program(program_[0]);
  if (!program)
    throw InputError(program_[0], "no such program on this host; name the program by its full path");
  program_[0] = *program;
}

JobCommand JobCommand::without_hosts() const {
  JobCommand changed = *this;
  std::erase_if(changed.options_,
                [](const LauncherOption& option) { return option.matter == matter::hosts; });
  return changed;
}

JobCommand JobCommand::screened() const {
  JobCommand shown = *this;
  shown.before_ = screened_wrappers(before_);
  for (auto& [name, value] : shown.environment_) value = secrets::screened_value(name, value);
  for (LauncherOption& option : shown.options_) option.words = screened_option(option);
  shown.wrappers_ = screened_wrappers(wrappers_);
  std::ranges::copy(screened_words(std::span(program_).subspan(1)), shown.program_.begin() + 1);
  return shown;
}

JobCommand JobCommand::with_program(Words program) const {
  JobCommand changed = *this;
  changed.program_ = std::move(program);
  return changed;
}

JobCommand JobCommand::with_each_word(const std::function<std::string(const std::string&)>& change) const {
  JobCommand changed = *this;
  for (Words* words : {&changed.before_, &changed.wrappers_, &changed.program_})
    std::ranges::transform(*words, words->begin(), change);
  for (LauncherOption& option : changed.options_)
    std::ranges::transform(option.words, option.words.begin(), change);
  return changed;
}

const LauncherOption* JobCommand::option(std::string_view names) const {
  const auto found = std::find_if(options_.rbegin(), options_.rend(), [&](const LauncherOption& option) {
    return formats::text::is_among(option.name(), names);
  });
  return found == options_.rend() ? nullptr : &*found;
}

std::string JobCommand::variable(const std::string& name) const {
  const Words launch = with_program({}).words();
  std::string value = unset_.contains(name) ? "" : inherited(name);
  for (std::size_t i = 0; i < launch.size(); ++i) {
    if (launch[i].starts_with(name + '=')) value = launch[i].substr(name.size() + 1);
    if (i >= 2 && launch[i - 1] == name && launch[i - 2].ends_with("env")) value = launch[i];
  }
  return value;
}

std::string JobCommand::working_folder() const {
  const LauncherOption* const given = option(launcher_.kind == LauncherKind::srun ? "D chdir" : "wd wdir");
  return given ? given->value() : "";
}

Words JobCommand::words(std::span<const std::string> recorder) const {
  Words all = before_;
  const auto add = [&](std::span<const std::string> more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  if (!unset_.empty() || !environment_.empty()) all.emplace_back("env");
  for (const std::string& name : unset_) all.insert(all.end(), {"-u", name});
  for (const auto& [name, value] : environment_) all.push_back(fmt::format("{}={}", name, value));
  // srun would send the recorder to the hosts in the program's place.
  const bool surrounds = option("bcast") != nullptr;
  if (surrounds) add(recorder);
  all.push_back(launcher_word_);
  for (const LauncherOption& option : options_) add(option.words);
  add(wrappers_);
  if (!surrounds) add(recorder);
  add(program_);
  return all;
}

}  // namespace mpiwhy::launch
