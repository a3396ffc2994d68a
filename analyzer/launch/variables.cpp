#include "analyzer/launch/variables.hpp"

#include <unistd.h>

#include <cstdlib>

#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

std::string rank_outside_slurm() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PMI_ID", "PALS_RANKID",
                           "ALPS_APP_PE", "FLUX_TASK_RANK"}) {
    if (const char* rank = std::getenv(name)) return rank;
  }
  return {};
}

}  // namespace

std::string inherited(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value ? value : "";
}

Variables all_inherited() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t sign = text.find('='); sign != std::string::npos)
      variables.emplace(text.substr(0, sign), text.substr(sign + 1));
  }
  return variables;
}

std::vector<char*> for_exec(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

bool is_list(const std::string& name) {
  return formats::text::is_among(name, "LD_PRELOAD LD_LIBRARY_PATH ASAN_OPTIONS");
}

std::string combined(const std::string& name, const std::string& users, const std::string& ours) {
  if (!is_list(name) || formats::text::contains(':' + users + ':', ':' + ours + ':')) return users;
  // Ours goes last: sanitizers insist on being first, and another profiler then passes its calls on to us.
  return users.empty() ? ours : users + ':' + ours;
}

std::string own_rank() {
  const std::string rank = rank_outside_slurm();
  return rank.empty() ? inherited("SLURM_PROCID") : rank;
}

bool is_a_rank() { return !rank_outside_slurm().empty() || !inherited("SLURM_STEP_NUM_TASKS").empty(); }

}  // namespace mpiwhy::launch
