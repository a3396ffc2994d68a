#pragma once

#include "interposer/mpi/messages.hpp"

namespace mpiwhy::interposer {

inline int open_file(MPI_Comm comm, Text name, int mode, MPI_Info info, MPI_File* file) {
  Call call(Trait::defining);
  const int result = call.forward(comm, name, mode, info, file);
  if (!call.succeeded(result)) return result;
  unsigned flags = 0;
  if (!(mode & MPI_MODE_WRONLY)) flags |= journal::file_reads;
  if (!(mode & MPI_MODE_RDONLY)) flags |= journal::file_writes;
  if (mode & MPI_MODE_CREATE) flags |= journal::file_creates;
  call.add(Kind::file, flags, journal::Opened{bits(*file), bits(comm)}, name);
  return result;
}

inline int close_file(MPI_File* file) {
  Call call(Trait::defining);
  if (file) call.add(Kind::file_closed, 0, bits(*file));
  const int result = call.forward(file);
  call.succeeded(result);
  return result;
}

struct Read {
  using Buffer = void*;
  static constexpr unsigned flag = journal::file_reads;
};
struct Write {
  using Buffer = const void*;
  static constexpr unsigned flag = journal::file_writes;
};
inline constexpr unsigned alone = 0;
inline constexpr unsigned together = journal::file_collective;

// A split collective has no request, and a file has only one at a time. No real request has this value.
inline Handle split_request(MPI_File file) { return ~bits(file); }

inline void add_file_access(Call& call, unsigned flags, MPI_File file, std::uint64_t requested,
                            std::uint64_t moved) {
  call.add(Kind::file_access, flags, journal::FileAccess{bits(file), requested, moved});
  call.count_bytes(flags & journal::file_writes ? moved : 0, flags & journal::file_reads ? moved : 0);
}

// Offset is empty, or MPI_Offset for the forms whose names have _at.
template <class Count, class Direction, unsigned company, class... Offset>
struct FileAccess {
  using Buffer = typename Direction::Buffer;
  static constexpr unsigned flags = Direction::flag | company;

  static int blocking(MPI_File file, Offset... offset, Buffer buffer, Count count, MPI_Datatype type,
                      MPI_Status* given) {
    Call call;
    if (!call) return call.forward(file, offset..., buffer, count, type, given);
    UsableStatus status(given);
    const int result = call.forward(file, offset..., buffer, count, type, status.get());
    if (!call.succeeded(result)) return result;
    const std::uint64_t requested = bytes_in(count, type);
    add_file_access(call, flags, file, requested, std::min(requested, bytes_arrived(*status.get())));
    return result;
  }

  static int immediate(MPI_File file, Offset... offset, Buffer buffer, Count count, MPI_Datatype type,
                       MPI_Request* request) {
    Call call;
    const int result = call.forward(file, offset..., buffer, count, type, request);
    if (call && call.succeeded(result))
      add_file_access(call, flags, file, bytes_in(count, type), bytes_in(count, type));
    return add_request(call, result, request);
  }

  static int begin(MPI_File file, Offset... offset, Buffer buffer, Count count, MPI_Datatype type) {
    Call call;
    const int result = call.forward(file, offset..., buffer, count, type);
    if (!call || !call.succeeded(result)) return result;
    add_file_access(call, flags, file, bytes_in(count, type), bytes_in(count, type));
    call.made_request(split_request(file), false, false);
    return result;
  }
};

template <class Direction>
int end_file_access(MPI_File file, typename Direction::Buffer buffer, MPI_Status* given) {
  Call call;
  if (!call) return call.forward(file, buffer, given);
  UsableStatus status(given);
  const int result = call.forward(file, buffer, status.get());
  if (call.succeeded(result)) call.completed({.request = split_request(file)}, bytes_arrived(*status.get()));
  return result;
}

}  // namespace mpiwhy::interposer
