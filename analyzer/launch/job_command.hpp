#pragma once

#include <functional>
#include <set>

#include "analyzer/launch/mapping.hpp"
#include "analyzer/launch/options.hpp"

namespace mpiwhy::launch {

struct Layout {
  std::uint32_t hosts = 1, ranks_per_host = 1;
  std::optional<std::uint32_t> threads;
  bool operator==(const Layout&) const = default;
};

// A user's command line, taken apart so that the launch can change while the program's arguments cannot.
class JobCommand {
 public:
  using Words = std::vector<std::string>;

  // Throws InputError unless it starts one program with a known launcher.
  explicit JobCommand(std::span<const std::string> words);

  JobCommand with(Fix fix) const;
  // On the first of `hosts`; without any, on those that the command or the allocation names.
  JobCommand with(const Layout& layout, std::span<const std::string> hosts) const;
  JobCommand without_hosts() const;
  JobCommand with_program(Words program) const;
  JobCommand with_each_word(const std::function<std::string(const std::string&)>& change) const;

  // Both are the user's words on placement, screened: those that the last change overruled, and those that
  // stay although they were written for one layout.
  const Words& overruled() const { return overruled_; }
  Words tied_to_a_layout() const;

  // `recorder` goes straight before the program, where it reaches every host.
  Words words(std::span<const std::string> recorder = {}) const;
  // For what is stored or passed on. It has as many words, with a mask for what may be a secret.
  JobCommand screened() const;
  const Launcher& launcher() const { return launcher_; }
  const std::string& program() const { return program_[0]; }
  // The last option with one of these names, or null.
  const LauncherOption* option(std::string_view names) const;
  // As the command sets it, or else this process has it; empty if neither does.
  std::string variable(const std::string& name) const;
  // The folder that an option has the job work in; empty if none does.
  std::string working_folder() const;

 private:
  JobCommand changed_by(const Fix& fix, std::vector<LauncherOption> added, bool keeps_wrappers) const;
  Mapping mapping() const;
  // These fit new options to the user's, and note what they overrule.
  void fit_to_open_mpi(std::vector<LauncherOption>& added);
  void fit_to_srun(std::vector<LauncherOption>& added);
  void overrule(const std::function<bool(const LauncherOption&)>& is_replaced,
                const std::vector<LauncherOption>& added);

  Launcher launcher_;
  Words before_;  // the launcher, such as `time`
  std::set<std::string> unset_;
  std::map<std::string, std::string> environment_;
  std::string launcher_word_;
  std::vector<LauncherOption> options_;
  Words wrappers_, program_;  // of each rank
  Words overruled_;
};

// With a mask for what may be a secret.
std::vector<std::string> screened_option(const LauncherOption& option);

}  // namespace mpiwhy::launch
