#include "analyzer/timelines/function_kind.hpp"

#include <algorithm>
#include <initializer_list>

namespace mpiwhy {

FunctionKind kind_of(std::string_view function) {
  const std::string_view name = function.substr(function.find('_') + 1);
  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
  };
  if (among({"Init", "Init_thread", "Session_init"})) return FunctionKind::init;
  if (name == "Finalize") return FunctionKind::finalize;
  if (name == "Session_finalize") return FunctionKind::session_finalize;
  if (name == "Pcontrol") return FunctionKind::control;
  if (among({"Test", "Testany", "Testall", "Testsome", "Iprobe", "Improbe", "Request_get_status"})) {
    return FunctionKind::poll;
  }
  if (among({"Probe", "Mprobe"})) return FunctionKind::probe;
  if (name.starts_with("Wait")) return FunctionKind::wait;
  if (among({"Barrier", "Bcast", "Reduce", "Allreduce", "Scan", "Exscan", "Gather", "Gatherv", "Allgather",
             "Allgatherv", "Scatter", "Scatterv", "Alltoall", "Alltoallv", "Alltoallw", "Reduce_scatter",
             "Reduce_scatter_block"}))
    return FunctionKind::collective;
  if (name.starts_with("Neighbor_") || name.starts_with("Ineighbor_")) return FunctionKind::neighbourhood;
  if (name.starts_with("File_")) return FunctionKind::file;
  if (name.starts_with("Win_flush") || among({"Win_fence", "Win_unlock", "Win_unlock_all"}))
    return FunctionKind::window_sync;
  if (name.starts_with("Win_lock")) return FunctionKind::window_lock;
  if (among({"Win_start", "Win_complete", "Win_wait", "Win_test", "Comm_spawn", "Comm_spawn_multiple",
             "Comm_accept", "Comm_connect", "Comm_join", "Pready", "Pready_range", "Pready_list", "Parrived",
             "Psend_init", "Precv_init"})) {
    return FunctionKind::unmodelled;
  }
  return FunctionKind::plain;
}

}  // namespace mpiwhy
