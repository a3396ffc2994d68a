#include "interposer/lifecycle/conversion.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "interposer/host/own_process.hpp"

namespace mpiwhy::interposer {

bool Conversion::start(const std::vector<std::string>& command) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
  running_.adopt(ends[0]);
  OwnedFile output;
  output.adopt(ends[1]);
  const OwnProcess converter{
      command, variables_named({"LD_LIBRARY_PATH", "HWLOC_XMLFILE", "HWLOC_SYNTHETIC", "HWLOC_THISSYSTEM"}),
      output.descriptor(), !front->may_tell_user()};
  const int error = converter.start();
  output.close();
  errno = error;
  return started_ = error == 0;
}

Conversion::End Conversion::wait_for_own_part() {
  if (!started_ || !running_.is_open()) return end_;
  char answer = 0;
  ssize_t bytes = -1;
  // Not read(), at which a cancelled thread would end.
  while (running_.still_ours() && (bytes = syscall(SYS_read, running_.descriptor(), &answer, 1)) < 0 &&
         errno == EINTR) {
  }
  running_.close();
  end_ = bytes == 0 || answer == 'n' ? End::no_outcome : End::done;
  return bytes == 0 ? End::died : end_;
}

}  // namespace mpiwhy::interposer
