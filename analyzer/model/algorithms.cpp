#include "analyzer/model/algorithms.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

namespace mpiwhy {
namespace {

bool is_set(const Job& job, const std::string& name, std::initializer_list<std::string_view> as_if_unset) {
  const std::string value = boost::to_lower_copy(job.setting(name).value_or(""));
  return !value.empty() && std::ranges::count(as_if_unset, value) == 0;
}

}  // namespace

std::optional<std::string> algorithm_setting(MpiFamily mpi, std::string_view function) {
  const std::string name(function.substr(function.find('_') + 1));
  switch (mpi) {
    case MpiFamily::open_mpi: return "OMPI_MCA_coll_tuned_" + boost::to_lower_copy(name) + "_algorithm";
    case MpiFamily::intel: return "I_MPI_ADJUST_" + boost::to_upper_copy(name);
    case MpiFamily::unknown: return std::nullopt;
    default: return "MPIR_CVAR_" + boost::to_upper_copy(name) + "_INTRA_ALGORITHM";
  }
}

bool forces_algorithm(const Job& job, std::string_view function) {
  if (job.mpi == MpiFamily::open_mpi &&
      !is_set(job, "OMPI_MCA_coll_tuned_use_dynamic_rules", {"0", "f", "false", "disabled", "no", "n"}))
    return false;
  const auto name = algorithm_setting(job.mpi, function);
  return name && is_set(job, *name, {"0", "ignore", "auto"});
}

}  // namespace mpiwhy
