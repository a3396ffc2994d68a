#include "analyzer/predict/prediction.hpp"

#include <fmt/format.h>

#include "analyzer/model/run.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy::predict {
namespace {

const std::string& plain_host_name(const Run& run, std::uint32_t host) {
  if (run.ranks.size() != run.job->ranks.size())
    throw formats::InputError(run.name, "the trace is partial, so it does not show every rank's host");
  const std::string& name = run.job->hosts[host].name;
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, plain)) {
    throw formats::InputError(run.name,
                              fmt::format("the host name '{}' cannot stand in a launcher's file", name));
  }
  return name;
}

}  // namespace

// A rankfile must bind. Each rank gets an equal share of its host's cores, or all of them if there are too
// few.
std::string open_mpi_rankfile(const Run& run, const Placement& placement) {
  std::vector<std::size_t> ranks_on(run.job->hosts.size());

  for (const auto host : placement) ++ranks_on[host];
  std::vector<std::size_t> placed(ranks_on.size());
  std::string text;
  for (Rank rank = 0; rank < placement.size(); ++rank) {
    const auto host = placement[rank];
    const std::size_t cores = std::max<std::size_t>(run.job->hosts[host].cores.value_or(ranks_on[host]), 1);
    const std::size_t share = cores / ranks_on[host];
    const std::size_t first = placed[host]++ * share;
    const std::size_t last = share == 0 ? cores - 1 : first + share - 1;
    text += fmt::format("rank {}={} slot={}{}\n", rank, plain_host_name(run, host), first,
                        last == first ? "" : fmt::format("-{}", last));
  }
  return text;
}

std::string slurm_hostfile(const Run& run, const Placement& placement) {
  std::string text;
  for (const auto host : placement) text += plain_host_name(run, host) + "\n";
  return text;
}

}  // namespace mpiwhy::predict
