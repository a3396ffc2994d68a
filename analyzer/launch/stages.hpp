#pragma once

// Any command, cut at each program that decides which variables the next one gets. Unlike a JobCommand, it
// refuses nothing, and gives back every word as it was.

#include "analyzer/launch/options.hpp"

namespace mpiwhy::launch {

struct Stage {
  std::string word;                      // `env`, a launcher, or the ':' before a launcher's next program
  std::optional<LauncherKind> launcher;  // none for env, whose assignments count as options
  std::vector<LauncherOption> options;
  std::vector<std::string> rest;  // up to the next stage
};

struct StagedCommand {
  explicit StagedCommand(std::span<const std::string> words);

  std::vector<std::string> words() const;
  // The first; null if the command names none.
  const Stage* launcher() const;

  std::vector<std::string> start;
  std::vector<Stage> stages;
};

// The end of a word that holds a value, as in NAME=VALUE.
struct ValueInWord {
  std::string* word;
  std::size_t offset = 0;

  std::string get() const { return word->substr(offset); }
  void set(const std::string& value) const { word->replace(offset, std::string::npos, value); }
};

// Of --option VALUE or --option=VALUE.
std::optional<ValueInWord> value_of(LauncherOption& option);

struct Assignment {
  std::string name;
  ValueInWord value;
};

// If the option gives a variable a value: NAME=VALUE, -x NAME=VALUE, or one of the forms of -genv and -env.
std::optional<Assignment> assignment_in(const Stage& stage, LauncherOption& option);

}  // namespace mpiwhy::launch
