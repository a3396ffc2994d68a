#pragma once

#include "interposer/mpi/library.hpp"

namespace mpiwhy::interposer {

int start(MPI_Request* request);
int start_all(int count, MPI_Request* requests);
int request_free(MPI_Request* request);

int wait_one(MPI_Request* request, MPI_Status* status);
int wait_all(int count, MPI_Request* requests, MPI_Status* statuses);
int wait_any(int count, MPI_Request* requests, int* index, MPI_Status* status);
int wait_some(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses);
int test_one(MPI_Request* request, int* done, MPI_Status* status);
int test_all(int count, MPI_Request* requests, int* done, MPI_Status* statuses);
int test_any(int count, MPI_Request* requests, int* index, int* done, MPI_Status* status);
int test_some(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses);

}  // namespace mpiwhy::interposer
