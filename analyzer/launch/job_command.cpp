#include "analyzer/launch/job_command.hpp"

#include <fmt/ranges.h>

#include "analyzer/launch/installation.hpp"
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
using Matters = std::set<std::string>;

std::string file_of(const std::string& word) { return std::filesystem::path(word).filename(); }

// The number of words of the wrapper that they start with, or 0.
std::size_t wrapper_length(std::span<const std::string> words) {
  const std::string name = words.empty() ? "" : file_of(words[0]);
  if (!formats::text::is_among(name, "env taskset numactl")) return 0;
  const std::string_view with_value =
      name == "env"       ? "-u -C"
      : name == "numactl" ? "-C -N -m -i -p --physcpubind --cpunodebind --membind --interleave --preferred"
                          : "";
  std::size_t end = 1;
  while (end < words.size() && (words[end].starts_with('-') || formats::text::contains(words[end], "=")))
    end += formats::text::is_among(words[end], with_value) ? 2 : 1;
  return std::min(end + (name == "taskset" ? 1 : 0), words.size());
}

Words without(const Matters& matters, std::span<const std::string> words) {
  Words kept;
  while (!words.empty()) {
    const std::size_t length = wrapper_length(words);
    Words part(words.begin(), words.begin() + std::max<std::ptrdiff_t>(length, 1));
    words = words.subspan(part.size());
    if (file_of(part[0]) == "env") {
      std::erase_if(part, [&](const std::string& word) {
        return formats::text::contains(word, "=") &&
               matters.contains(matter_of_variable(word.substr(0, word.find('='))));
      });
      if (part.size() == 1) continue;
    } else if (length > 0 && matters.contains(matter::binding)) {
      continue;
    }
    kept.insert(kept.end(), part.begin(), part.end());
  }
  return kept;
}

// srun's --export may set the variables itself, or keep them from the ranks.
void update_exports(LauncherOption& option, const Matters& matters, const Fix& fix) {
  const std::string list =
      option.words.size() > 1 ? option.words[1] : option.words[0].substr(option.words[0].find('=') + 1);
  Words items;
  for (const std::string_view item : formats::text::split(list, ",")) {
    if (!matters.contains(std::string(item.substr(0, item.find('='))))) items.emplace_back(item);
  }
  if (fix.environment.empty() && fix.remove.empty()) return;
  if (items.empty() || formats::text::lower_case(items[0]) != "all") {
    std::erase(items, "NONE");
    for (const auto& [name, value] : fix.environment) items.push_back(name);
  }
  option.words = {items.empty() ? "--export=NONE" : fmt::format("--export={}", fmt::join(items, ","))};
}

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

}  // namespace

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

JobCommand JobCommand::with(const Fix& fix) const {
  std::span<const std::string> arguments = fix.launcher_args;
  const std::vector<LauncherOption> added = take_options(launcher_.kind, arguments);
  Matters passed_on;
  for (const LauncherOption& option : added) passed_on.insert(option.matter);
  Matters matters = passed_on;
  JobCommand changed = *this;
  for (const std::string& name : fix.remove) {
    matters.insert(name);
    changed.environment_.erase(name);
    if (std::getenv(name.c_str()) != nullptr && !passed_on.contains(name) && !fix.environment.contains(name))
      changed.unset_.insert(name);
  }
  for (const auto& [name, value] : fix.environment) {
    matters.insert(name);
    if (!passed_on.contains(matter_of_variable(name))) changed.environment_[name] = value;
  }
  std::erase_if(changed.options_,
                [&](const LauncherOption& option) { return matters.contains(option.matter); });
  for (LauncherOption& option : changed.options_) {
    if (option.matter == matter::exports) update_exports(option, matters, fix);
  }
  // Hydra wants its global options before those of a program, such as -np.
  changed.options_.insert(
      launcher_.kind == LauncherKind::hydra ? changed.options_.begin() : changed.options_.end(),
      added.begin(), added.end());
  changed.before_ = without(matters, before_);
  changed.wrappers_ = without(matters, wrappers_);
  return changed;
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

bool JobCommand::is_unbound() const {
  return std::ranges::any_of(options_, [](const LauncherOption& option) {
    return option.matter == matter::binding && option.words.back().ends_with("none");
  });
}

JobCommand JobCommand::with(const Layout& layout, std::span<const std::string> hosts) const {
  const std::string per_host = std::to_string(layout.ranks_per_host);
  Fix fix;
  launcher_.ask(fix, Wish::host_count, std::to_string(layout.hosts));
  if (!hosts.empty()) {
    hosts = hosts.first(layout.hosts);
    const std::string slots = fmt::format(":{}", layout.ranks_per_host * layout.threads.value_or(1));
    launcher_.ask(fix, Wish::hosts, fmt::to_string(fmt::join(hosts, ",")),
                  fmt::to_string(fmt::join(hosts, slots + ',')) + slots);
  }
  const bool is_srun = launcher_.kind == LauncherKind::srun;
  const bool gives_cores = layout.threads && (is_srun || !is_unbound());
  if (gives_cores) launcher_.ask(fix, Wish::cores_per_rank, std::to_string(*layout.threads), per_host);
  // Open MPI says both in one option.
  if (!gives_cores || launcher_.kind != LauncherKind::open_mpi)
    launcher_.ask(fix, Wish::ranks_per_host, per_host);
  if (layout.threads) launcher_.set(fix, "OMP_NUM_THREADS", std::to_string(*layout.threads));
  launcher_.ask(fix, Wish::ranks, std::to_string(layout.hosts * layout.ranks_per_host));
  return with(fix);
}

Words JobCommand::words(std::span<const std::string> recorder) const {
  Words all = before_;
  const auto add = [&](std::span<const std::string> more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  if (!unset_.empty() || !environment_.empty()) all.emplace_back("env");
  for (const std::string& name : unset_) all.insert(all.end(), {"-u", name});
  for (const auto& [name, value] : environment_) all.push_back(fmt::format("{}={}", name, value));
  all.push_back(launcher_word_);
  for (const LauncherOption& option : options_) add(option.words);
  add(wrappers_);
  add(recorder);
  add(program_);
  return all;
}

}  // namespace mpiwhy::launch
