#pragma once

#include "interposer/mpi/library.hpp"

namespace mpiwhy::interposer {

int init(int* argc, char*** argv);
int init_thread(int* argc, char*** argv, int required, int* provided);
int finalize();
int abort_job(MPI_Comm communicator, int code);
long pcontrol(long level, long a, long b, long c, long d, long e, long f, long g);

// An MPI_Session has the form of any other handle, and MPI 3's header lacks the type.
using Session = MPI_Comm;
int session_init(MPI_Info info, MPI_Errhandler handler, Session* session);
int session_finalize(Session* session);

}  // namespace mpiwhy::interposer
