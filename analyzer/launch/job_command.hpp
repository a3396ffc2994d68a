#pragma once

#include <set>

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
  // Throws InputError unless it starts one program with a known launcher.
  explicit JobCommand(std::span<const std::string> words);

  JobCommand with(const Fix& fix) const;
  // On the first of `hosts`; without any, on those that the command or the allocation names.
  JobCommand with(const Layout& layout, std::span<const std::string> hosts) const;
  JobCommand without_hosts() const;

  // `recorder` goes straight before the program, where it reaches every host.
  std::vector<std::string> words(std::span<const std::string> recorder = {}) const;
  // For what is stored or passed on. It has as many words, with a mask for what may be a secret.
  JobCommand screened() const;
  const Launcher& launcher() const { return launcher_; }

 private:
  bool is_unbound() const;

  Launcher launcher_;
  std::vector<std::string> before_;  // the launcher, such as `time`
  std::set<std::string> unset_;
  std::map<std::string, std::string> environment_;
  std::string launcher_word_;
  std::vector<LauncherOption> options_;
  std::vector<std::string> wrappers_, program_;  // of each rank; the former are env, taskset and numactl
};

}  // namespace mpiwhy::launch
