#pragma once

// The questions that handlers put to the application's MPI, and the translation of its values for the
// journal. A question must never raise an error: the application's handler would run, or the job would abort.

#include <mpi.h>

#include <cstdint>
#include <type_traits>
#include <vector>

#include "interposer/calls/call.hpp"
#include "interposer/mpi/type_sizes.hpp"

namespace mpiwhy::interposer {

// clang-format off
#define MPIWHY_QUERIES(X) \
  X(Cart_shift) X(Cartdim_get) X(Comm_get_parent) X(Comm_group) X(Comm_rank) X(Comm_remote_group) \
  X(Comm_remote_size) X(Comm_size) X(Comm_test_inter) X(Dist_graph_neighbors_count) X(Error_class) \
  X(Get_elements_x) X(Get_library_version) X(Graph_neighbors_count) X(Group_free) X(Group_rank) \
  X(Dist_graph_neighbors) X(Graph_neighbors) \
  X(Group_size) X(Group_translate_ranks) X(Test_cancelled) X(Topo_test) X(Type_size_x)
// clang-format on

// An MPI_Session has the form of any other handle, and MPI 3's header lacks the type.
using Session = MPI_Comm;

struct Library {
#define MPIWHY_MEMBER(name) decltype(&PMPI_##name) name;  // NOLINT(bugprone-macro-parentheses)
  MPIWHY_QUERIES(MPIWHY_MEMBER)
#undef MPIWHY_MEMBER
  int (*Group_from_session_pset)(Session, const char*, MPI_Group*);  // NOLINT(readability-identifier-naming)
  MPI_Group world;
  int world_rank, world_size;
  bool running;  // between a start that succeeded and the end
};
inline Library mpi;

using Ints = const int*;
using Types = const MPI_Datatype*;
using Text = const char*;

template <class MpiHandle>
Handle bits(MpiHandle handle) {
  if constexpr (std::is_pointer_v<MpiHandle>)
    return reinterpret_cast<std::uintptr_t>(handle);
  else
    return static_cast<std::uint32_t>(handle);
}

inline std::int32_t journal_rank(int rank) {
  return rank >= 0 ? rank : rank == MPI_ANY_SOURCE ? journal::any_source : journal::no_rank;
}

inline journal::Route route(int peer, int tag, MPI_Comm communicator) {
  return {journal_rank(peer), tag, bits(communicator)};
}

std::uint64_t ask_size_of(MPI_Datatype type);

MPIWHY_HOT std::uint64_t bytes_in(MPI_Count count, MPI_Datatype type) {
  if (count <= 0) return 0;
  const std::uint64_t size = type_sizes.find(bits(type));
  return count * (__builtin_expect(size != 0, 1) ? size : ask_size_of(type));
}

// The status of a send may be uninitialised, which MPICH's MPI_Get_count asserts against. The fields that are
// read instead are part of each ABI.
template <class Status>
std::uint64_t bytes_arrived(const Status& status) {
  if constexpr (requires { status._ucount; }) {
    return status._ucount;
  } else if constexpr (requires { status.count_lo; }) {
    return std::uint64_t{static_cast<std::uint32_t>(status.count_hi_and_cancelled) >> 1} << 32 |
           static_cast<std::uint32_t>(status.count_lo);
  } else {
    MPI_Count bytes = 0;
    mpi.Get_elements_x(&status, MPI_BYTE, &bytes);
    return bytes > 0 ? bytes : 0;
  }
}

template <class Status>
bool was_cancelled(const Status& status) {
  if constexpr (requires { status._cancelled; }) {
    return status._cancelled != 0;
  } else if constexpr (requires { status.count_hi_and_cancelled; }) {
    return (status.count_hi_and_cancelled & 1) != 0;
  } else {
    int cancelled = 0;
    mpi.Test_cancelled(&status, &cancelled);
    return cancelled != 0;
  }
}

MPIWHY_HOT bool is_error_of_class(int result, int wanted) {
  int found = MPI_SUCCESS;
  return result != MPI_SUCCESS && mpi.Error_class(result, &found) == MPI_SUCCESS && found == wanted;
}

// The application's status, or a stand-in if it does not want one.
class UsableStatus {
 public:
  explicit UsableStatus(MPI_Status* given) : status_(given == MPI_STATUS_IGNORE ? &stand_in_ : given) {}
  UsableStatus(const UsableStatus&) = delete;
  UsableStatus& operator=(const UsableStatus&) = delete;
  MPI_Status* get() { return status_; }

 private:
  MPI_Status stand_in_{};
  MPI_Status* status_;
};

// World ranks of a group's first `count` members; negative for a process of another world.
std::vector<int> world_ranks(MPI_Group group, int count);

// The handler of every function that has only a start and a duration. Six arguments are passed in registers,
// used or not. Any more are on the stack, which may end just above them; so `more` must be exact.
template <std::size_t more, class... More>
struct Timed : Timed<more - 1, long, More...> {};

template <class... More>
struct Timed<0, More...> {
  static long call(long a, long b, long c, long d, long e, long f, More... rest) {
    return Call(Trait::only_timed).forward<long>(a, b, c, d, e, f, rest...);
  }
};

}  // namespace mpiwhy::interposer
