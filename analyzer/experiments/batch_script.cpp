#include "analyzer/experiments/sweep.hpp"
#include "analyzer/model/words.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

// A step gets only the GPUs and hardware threads that its allocation has.
std::string resources_of(const launch::JobCommand& job, std::uint32_t ranks_per_host) {
  if (job.launcher().kind != LauncherKind::srun) return "";
  std::string lines;
  const auto ask = [&](std::string_view name, const std::string& value) {
    lines += fmt::format("#SBATCH --{}={}\n", name, words::shell_word(words::harmless(value)));
  };
  for (const std::string_view names : {"gres", "gpus G", "gpus-per-node", "threads-per-core"}) {
    if (const auto* option = job.option(names)) ask(names.substr(0, names.find(' ')), option->value());
  }
  if (job.option("gres gpus G gpus-per-node")) return lines;
  // The script asks for a task on each core, so what is given for each task is asked for by host.
  if (const auto* option = job.option("gpus-per-task")) {
    const std::string value = option->value(), type = value.substr(0, value.rfind(':') + 1);
    const std::uint64_t each = formats::text::to_count(value.substr(type.size())).value_or(1);
    ask("gpus-per-node", type + std::to_string(each * ranks_per_host));
  } else if (const auto* tasks = job.option("ntasks-per-gpu")) {
    const std::uint32_t each = formats::text::to_count(tasks->value()).value_or(1);
    ask("gpus-per-node", std::to_string((ranks_per_host + each - 1) / each));
  }
  return lines;
}

}  // namespace

std::string batch_script(const launch::JobCommand& job, std::span<const launch::Layout> layouts,
                         std::span<const std::string> command, const std::string& input) {
  std::uint32_t hosts = 1, ranks = 1, cores = 1;
  for (const launch::Layout& layout : layouts) {
    hosts = std::max(hosts, layout.hosts);
    ranks = std::max(ranks, layout.ranks_per_host);
    cores = std::max(cores, layout.ranks_per_host * layout.threads.value_or(1));
  }
  return fmt::format(
      "#!/bin/sh\n#SBATCH --job-name=mpiwhy-sweep\n#SBATCH --nodes={}\n#SBATCH --ntasks-per-node={}\n"
      "#SBATCH --exclusive\n{}"
      "# Add your site's --time, --partition and --account. If the time runs out, submit it again to go on.\n"
      "cd {} || exit\nexec {}{}\n",
      hosts, cores, resources_of(job, ranks), words::shell_word(std::filesystem::current_path().string()),
      words::command(command), input.empty() ? "" : " < " + words::shell_word(input));
}

}  // namespace mpiwhy::experiments
