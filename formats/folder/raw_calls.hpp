#pragma once

// System calls past the C library, for the recorder's threads that have descriptors of their own. A preloaded
// I/O library knows one set of numbers for the process, and would take ours for the application's.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace mpiwhy::formats::folder::raw {

inline int open(const char* path, int flags) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666));
}
inline ssize_t read(int descriptor, void* data, size_t bytes) {
  return syscall(SYS_read, descriptor, data, bytes);
}
inline void close(int descriptor) { syscall(SYS_close, descriptor); }

}  // namespace mpiwhy::formats::folder::raw
