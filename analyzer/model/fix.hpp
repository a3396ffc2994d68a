#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mpiwhy {

// In seconds.
struct Saving {
  std::optional<double> promised;  // empty where the trace does not show what would remain
  double at_most = 0;

  static Saving of(double seconds) { return {seconds, seconds}; }
  static Saving up_to(double seconds) { return {std::nullopt, seconds}; }
};

// A change to how the job is launched. Each part replaces what the command says on the same matter.
struct Fix {
  std::vector<std::string> launcher_args;
  std::map<std::string, std::string> environment;
  std::vector<std::string> remove;     // variables; an MCA parameter is named by its variable
  std::optional<std::uint32_t> ranks;  // if their number changes
  Saving saving;

  void add(const Fix& more) {
    launcher_args.insert(launcher_args.end(), more.launcher_args.begin(), more.launcher_args.end());
    environment.insert(more.environment.begin(), more.environment.end());
    remove.insert(remove.end(), more.remove.begin(), more.remove.end());
  }
  bool is_like(const Fix& other) const {
    return launcher_args == other.launcher_args && environment == other.environment && remove == other.remove;
  }
};

enum class Action : std::uint8_t {
  bind_to_cores,
  unbind,
  physical_cores,
  cores_per_rank,
  ranks_per_host,
  ranks_per_machine,  // where several hosts are one machine
  fewer_ranks,
  consecutive_ranks_together,
  spread_over_sockets,
  rank_map,
  one_host,
  ranks_per_gpu,
  threads,
  yield,
  keep_memory,
  tuned_blas,
  skip_probing,
  undo_settings,  // those in the fix's `remove`
};

// What to do, whichever the launcher.
struct Remedy {
  Action action{};
  std::size_t count = 0;   // of cores, ranks or threads, if the action has one
  std::optional<Fix> fix;  // empty if the launcher is unknown, or no flag can do it
};

}  // namespace mpiwhy
