#include "analyzer/launch/stages.hpp"

#include <algorithm>

#include "analyzer/launch/installation.hpp"
#include "analyzer/launch/variables.hpp"
#include "analyzer/launch/wrappers.hpp"
#include "formats/journal/options.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

constexpr std::string_view plain_wrappers =
    "chrt hwloc-bind ionice nice nohup numactl setsid stdbuf taskset time timeout";

std::vector<LauncherOption> take_env_options(std::span<const std::string>& words) {
  const std::span<const std::string> all = words;
  std::vector<LauncherOption> options;
  const auto take = [&](std::size_t count) {
    const auto taken = words.first(std::min(count, words.size()));
    options.push_back({{taken.begin(), taken.end()}});
    words = words.subspan(taken.size());
  };
  while (!words.empty() && words[0].starts_with('-')) {
    // -S holds a command in a syntax of its own, which leaves no place for a variable.
    const std::size_t letter = words[0].find_first_not_of("-iv");
    if (words[0].starts_with("--s") || (letter != std::string::npos && words[0][letter] == 'S')) {
      words = all;
      return {};
    }
    take(takes_next("env", words[0]) ? 2 : 1);
  }
  while (!words.empty() && formats::text::contains(words[0], "=")) take(1);
  return options;
}

bool is_named_launcher(const std::string& word) {
  return formats::journal::is_launcher(word) && as_program(word);
}

std::vector<LauncherOption> take_launcher_options(LauncherKind kind, std::span<const std::string>& words) {
  const std::span<const std::string> all = words;
  std::vector<LauncherOption> options = take_options(kind, words);
  std::size_t count = 0;
  for (const LauncherOption& option : options) count += option.words.size();
  words = all.subspan(count);  // gives back a closing --
  return options;
}

}  // namespace

StagedCommand::StagedCommand(std::span<const std::string> words) {
  // Any wrapper may stand before the launcher. Inside a rank, a launcher's name is only an argument.
  const auto named = inherited("OMPI_COMM_WORLD_SIZE").empty()
                         ? std::ranges::find_if(words, is_named_launcher)
                         : words.end();
  const std::size_t words_from_launcher = words.end() - named;
  std::optional<LauncherKind> kind;
  enum class Next { program, wrappers_word, argument } next = Next::program;
  while (!words.empty()) {
    const std::string& word = words.front();
    const bool launcher_follows = words_from_launcher > 0 && words.size() >= words_from_launcher && !kind;
    words = words.subspan(1);
    const std::string file = file_of(word);
    const bool is_program = next == Next::program || (next == Next::wrappers_word && as_program(word));
    const bool may_start_more = is_program || launcher_follows;
    const bool is_named = may_start_more && is_named_launcher(word);
    const LauncherKind called = is_named || is_program ? launcher_called(word).kind : LauncherKind::unknown;
    const bool is_launcher = is_named || called != LauncherKind::unknown;
    if (is_launcher) kind = called;
    if (is_launcher || (kind && word == ":")) {
      stages.push_back({word, kind, take_launcher_options(*kind, words)});
      next = Next::program;
    } else if (file == "env" && may_start_more) {
      stages.push_back({word, std::nullopt, take_env_options(words)});
      next = Next::program;
    } else {
      (stages.empty() ? start : stages.back().rest).push_back(word);
      if (is_program && word != "--")
        next = formats::text::is_among(file, plain_wrappers) ? Next::wrappers_word : Next::argument;
    }
  }
}

std::vector<std::string> StagedCommand::words() const {
  std::vector<std::string> all = start;
  for (const Stage& stage : stages) {
    all.push_back(stage.word);
    for (const LauncherOption& option : stage.options)
      all.insert(all.end(), option.words.begin(), option.words.end());
    all.insert(all.end(), stage.rest.begin(), stage.rest.end());
  }
  return all;
}

const Stage* StagedCommand::launcher() const {
  const auto found =
      std::ranges::find_if(stages, [](const Stage& stage) { return stage.launcher.has_value(); });
  return found == stages.end() ? nullptr : &*found;
}

std::optional<ValueInWord> value_of(LauncherOption& option) {
  if (option.words.size() > 1) return ValueInWord{&option.words[1]};
  const std::size_t sign = option.words[0].find('=');
  if (sign == std::string::npos) return std::nullopt;
  return ValueInWord{option.words.data(), sign + 1};
}

std::optional<Assignment> assignment_in(const Stage& stage, LauncherOption& option) {
  std::optional<ValueInWord> both;
  if (!stage.launcher && !option.words[0].starts_with('-')) {
    both = {option.words.data()};
  } else if (stage.launcher == LauncherKind::open_mpi && option.name() == "x") {
    both = value_of(option);
  } else if (stage.launcher == LauncherKind::hydra && formats::text::is_among(option.name(), "genv env")) {
    if (option.words.size() == 3) return Assignment{option.words[1], {&option.words[2]}};
    both = value_of(option);
  }
  const std::size_t sign = both ? both->get().find('=') : std::string::npos;
  if (sign == std::string::npos) return std::nullopt;
  return Assignment{both->get().substr(0, sign), {both->word, both->offset + sign + 1}};
}

}  // namespace mpiwhy::launch
