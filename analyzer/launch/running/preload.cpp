#include "analyzer/launch/running/preload.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "analyzer/launch/exports.hpp"
#include "analyzer/launch/installation.hpp"
#include "analyzer/launch/open_mpi_hosts.hpp"
#include "analyzer/launch/running/watcher.hpp"
#include "formats/base/input_error.hpp"
#include "formats/journal/notes.hpp"
#include "formats/journal/options.hpp"

namespace mpiwhy::launch {
namespace {

namespace journal = formats::journal;

std::string now_and_here() {
  utsname names{};
  uname(&names);
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return fmt::format("{}@{}", now.count(), names.nodename);
}

// Of a list, only our item.
Variables needed_by_every_rank(Variables variables) {
  const std::filesystem::path library = preload_library();
  if (!std::filesystem::exists(library)) {
    throw formats::InputError(
        library, is_a_rank() ? "not there; mpiwhy was built without the recorder, or copied alone. With srun "
                               "--bcast, put `mpiwhy record` before srun"
                             : "not there; this mpiwhy was built without the recorder (MPIWHY_RECORDER)");
  }
  // LD_PRELOAD has no way to quote a space.
  const bool has_space = library.string().find(' ') != std::string::npos;
  variables["LD_PRELOAD"] = has_space ? library.filename() : library;
  if (has_space) variables["LD_LIBRARY_PATH"] = library.parent_path();
  // The library says the same, but a program may have defaults of its own.
  variables["ASAN_OPTIONS"] = "verify_asan_link_order=0";
  for (const char* name : {journal::output_variable, journal::max_size_variable, journal::fold_polls_variable,
                           journal::clock_variable, journal::journal_variable, journal::quiet_variable,
                           journal::sample_rate_variable, journal::sampler_variable, journal::long_variable,
                           journal::keep_variable, journal::every_call_variable}) {
    if (!inherited(name).empty()) variables.try_emplace(name, inherited(name));
  }
  return variables;
}

RecordRole role_in(const StagedCommand& command) {
  using enum RecordRole::Kind;
  return {command.launcher() ? around_launcher : is_a_rank() ? as_rank : other, !own_rank().empty()};
}

}  // namespace

void run_recorded(const std::vector<std::string>& words, const Variables& settings) {
  StagedCommand command(words);
  Variables ours = needed_by_every_rank(settings);
  const auto output = ours.find(journal::output_variable);
  ours.merge(reach_open_mpi_hosts(command, ours));
  const auto watcher = start_watcher(role_in(command), output == ours.end() ? "" : output->second);
  // These two mean nothing on another host.
  if (watcher) ours[journal::notes::variable] = watcher->notes;
  if (command.launcher()) ours[journal::launched_variable] = now_and_here();

  keep_variables(command, ours);
  // sbatch hands its --export down to each srun in this way.
  for (const char* name : {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"}) {
    if (!inherited(name).empty()) setenv(name, with_slurm_exports(inherited(name), ours).c_str(), 1);
  }
  for (const auto& [name, value] : ours)
    setenv(name.c_str(), (is_list(name) ? combined(name, inherited(name), value) : value).c_str(), 1);

  std::vector<std::string> changed = command.words();
  const std::vector<char*> arguments = for_exec(changed);
  execvp(arguments[0], arguments.data());
  const int cause = errno;
  if (watcher) kill(watcher->id, SIGKILL);
  throw formats::InputError(words[0], fmt::format("cannot run it: {}", std::strerror(cause)));
}

}  // namespace mpiwhy::launch
