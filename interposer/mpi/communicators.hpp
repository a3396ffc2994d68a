#pragma once

#include "interposer/mpi/messages.hpp"

namespace mpiwhy::interposer {

void add_handle_collective(Call& call, journal::Operation operation, MPI_Comm comm);
void add_duplicate(Call& call, MPI_Comm parent, MPI_Comm made);
void add_split(Call& call, MPI_Comm parent, MPI_Comm made) noexcept;
// For a communicator whose making involves only its members. `tag` tells apart those made at the same time.
void add_from_group(Call& call, MPI_Comm parent, std::uint64_t tag, MPI_Comm made) noexcept;

template <class... Info>
struct Duplicate {
  static int blocking(MPI_Comm parent, Info... info, MPI_Comm* made) {
    Call call(Trait::defining);
    add_handle_collective(call, journal::Operation::create_handle, parent);
    const int result = call.forward(parent, info..., made);
    if (call.succeeded(result)) add_duplicate(call, parent, *made);
    return result;
  }
  static int immediate(MPI_Comm parent, Info... info, MPI_Comm* made, MPI_Request* request) {
    Call call(Trait::defining);
    add_handle_collective(call, journal::Operation::create_handle, parent);
    const int result = call.forward(parent, info..., made, request);
    if (call.succeeded(result)) add_duplicate(call, parent, *made);
    return add_request(call, result, request);
  }
};

// Collective over the parent, which comes first.
template <class... Middle>
struct Derive {
  static int call(MPI_Comm parent, Middle... middle, MPI_Comm* made) {
    Call call(Trait::defining);
    add_handle_collective(call, journal::Operation::create_handle, parent);
    const int result = call.forward(parent, middle..., made);
    if (call && call.succeeded(result)) add_split(call, parent, *made);
    return result;
  }
};

// Joins two groups into an inter-communicator.
template <class... Arguments>
struct Join {
  static int call(Arguments... arguments, MPI_Comm* made) {
    Call call(Trait::defining);
    const int result = call.forward(arguments..., made);
    if (call && call.succeeded(result)) add_from_group(call, MPI_COMM_NULL, 0, *made);
    return result;
  }
};

int create_group(MPI_Comm parent, MPI_Group group, int tag, MPI_Comm* made);
int create_from_group(MPI_Group group, Text tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm* made);
int free_communicator(MPI_Comm* comm);
int name_communicator(MPI_Comm comm, Text name);

}  // namespace mpiwhy::interposer
