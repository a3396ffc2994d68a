#include "analyzer/launch/exports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

using Names = std::set<std::string>;

// Returns the names that the stage assigns.
Names extend_assignments(Stage& stage, const Variables& ours) {
  Names assigned;
  for (LauncherOption& option : stage.options) {
    const auto assignment = assignment_in(stage, option);
    if (!assignment || !ours.contains(assignment->name)) continue;
    const auto& [name, value] = *assignment;
    value.set(combined(name, value.get(), ours.at(name)));
    assigned.insert(name);
  }
  return assigned;
}

bool env_drops(const LauncherOption& option, const std::string& name) {
  const std::string& word = option.words[0];
  if (!word.starts_with('-')) return false;
  if (word == "-" || word.starts_with("--ignore-e")) return true;
  const bool names_it = option.words.size() > 1 && option.words[1] == name;
  if (word.starts_with("--")) return word == "--unset=" + name || (word == "--unset" && names_it);
  const std::size_t with_value = std::min(word.find_first_of("uCa"), word.size());
  return word.find('i') < with_value || word.substr(with_value) == 'u' + name ||
         (word.substr(with_value) == "u" && names_it);
}

void keep_through_env(Stage& stage, const Variables& ours, const Names& assigned) {
  for (const auto& variable : ours) {
    const auto drops = [&](const LauncherOption& option) { return env_drops(option, variable.first); };
    if (!assigned.contains(variable.first) && std::ranges::any_of(stage.options, drops))
      stage.options.push_back({{variable.first + '=' + variable.second}});
  }
}

// -genvnone and -genvlist are for all programs, -envnone and -envlist for one. Hydra takes only one of each.
void keep_through_hydra(Stage& stage, const Variables& ours, const Names& assigned) {
  std::vector<LauncherOption> options;
  for (LauncherOption& option : stage.options) {
    options.push_back(option);
    if (!formats::text::is_among(option.name(), "genvnone genvlist envnone envlist")) continue;
    const auto value = value_of(option);
    const std::string list = ',' + (value ? value->get() : "") + ',';
    for (const auto& [name, ours_alone] : ours) {
      if (!assigned.contains(name) && !formats::text::contains(list, ',' + name + ','))
        options.push_back({{option.name().starts_with('g') ? "-genv" : "-env", name, ours_alone}});
    }
  }
  stage.options = options;
}

// srun keeps a comma that stands in quotes.
std::vector<std::string> slurm_items(const std::string& list) {
  std::vector<std::string> items(1);
  char quote = 0;
  for (const char letter : list) {
    if (letter == ',' && quote == 0) {
      items.emplace_back();
      continue;
    }
    if (letter == quote)
      quote = 0;
    else if (quote == 0 && (letter == '"' || letter == '\''))
      quote = letter;
    items.back() += letter;
  }
  return items;
}

}  // namespace

std::string with_slurm_exports(const std::string& list, const Variables& ours) {
  std::vector<std::string> items = slurm_items(list);
  const auto is_word = [](std::string_view word) {
    return [word](const std::string& item) { return formats::text::lower_case(item) == word; };
  };
  const bool has_all = std::ranges::any_of(items, is_word("all"));
  if (items.size() == 1) std::erase_if(items, is_word("none"));
  for (const auto& [name, value] : ours) {
    const std::string start = name + '=';
    const auto given =
        std::ranges::find_if(items, [&](const std::string& item) { return (item + '=').starts_with(start); });
    if (given != items.end() && given->starts_with(start)) {
      *given = start + combined(name, given->substr(start.size()), value);
    } else if (given == items.end() && !has_all) {
      // A name alone is safe for any value, but would take the user's own items along.
      items.push_back(is_list(name) && value.find_first_of(",'\"") == std::string::npos ? start + value
                                                                                        : name);
    }
  }
  return fmt::to_string(fmt::join(items, ","));
}

void keep_variables(StagedCommand& command, const Variables& ours) {
  Names assigned_by_hydra;
  for (Stage& stage : command.stages) {
    Names assigned = extend_assignments(stage, ours);
    if (!stage.launcher) keep_through_env(stage, ours, assigned);
    if (stage.launcher == LauncherKind::hydra) {
      for (LauncherOption& option : stage.options) {
        const auto assignment = assignment_in(stage, option);
        if (assignment && option.name() == "genv") assigned_by_hydra.insert(assignment->name);
      }
      assigned.insert(assigned_by_hydra.begin(), assigned_by_hydra.end());
      keep_through_hydra(stage, ours, assigned);
    }
    for (LauncherOption& option : stage.options) {
      const auto list = option.matter == matter::exports ? value_of(option) : std::nullopt;
      if (list) list->set(with_slurm_exports(list->get(), ours));
    }
  }
}

}  // namespace mpiwhy::launch
