// The least that any tracer must do for a call: read the cycle counter twice, store one 32-byte record, and
// in time write it to a file in the working folder.

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

namespace {

struct Record {
  std::uint64_t enter, leave, function, detail;
};

struct Buffer {
  int file = open(("floor." + std::to_string(gettid())).c_str(), O_WRONLY | O_CREAT, 0666);
  std::size_t used = 0;
  Record records[8192];
};

[[gnu::tls_model("initial-exec")]] thread_local Buffer* buffer = nullptr;

template <class Function, class... Arguments>
int record(Function* function, std::uint64_t detail, Arguments... arguments) {
  if (!buffer) buffer = new Buffer;
  const std::uint64_t enter = __builtin_ia32_rdtsc();
  const int result = function(arguments...);
  buffer->records[buffer->used++] = {enter, __builtin_ia32_rdtsc(), reinterpret_cast<std::uint64_t>(function),
                                     detail};
  if (buffer->used == std::size(buffer->records)) {
    if (write(buffer->file, buffer->records, sizeof buffer->records) < 0) std::abort();
    buffer->used = 0;
  }
  return result;
}

}  // namespace

int MPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return record(PMPI_Send, to, data, count, type, to, tag, comm);
}
int MPI_Recv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return record(PMPI_Recv, from, data, count, type, from, tag, comm, status);
}
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return record(PMPI_Isend, to, data, count, type, to, tag, comm, request);
}
int MPI_Irecv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return record(PMPI_Irecv, from, data, count, type, from, tag, comm, request);
}
int MPI_Iprobe(int from, int tag, MPI_Comm comm, int* found, MPI_Status* status) {
  return record(PMPI_Iprobe, from, from, tag, comm, found, status);
}
int MPI_Comm_rank(MPI_Comm comm, int* rank) { return record(PMPI_Comm_rank, 0, comm, rank); }
int MPI_Testany(int count, MPI_Request* requests, int* index, int* done, MPI_Status* status) {
  return record(PMPI_Testany, count, count, requests, index, done, status);
}
int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  return record(PMPI_Waitall, count, count, requests, statuses);
}
int MPI_Allreduce(const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return record(PMPI_Allreduce, count, out, in, count, type, op, comm);
}
