#include "formats/otf2/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::otf2 {

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) unreadable();
  struct stat status {};
  if (fstat(descriptor_, &status) == 0) size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

std::size_t InputFile::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
  std::size_t done = 0;
  while (done < into.size() && offset + done < size_) {
    const ssize_t count =
        pread(descriptor_, &into[done], into.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count > 0) done += count;
    if (count < 0 && errno != EINTR) unreadable();
  }
  return done;
}

void InputFile::require_whole(std::span<const std::uint8_t> beginning) const {
  std::array<std::uint8_t, 16> last_bytes{};
  if (size_ >= last_bytes.size()) {
    if (beginning.size() == size_)
      std::ranges::copy(beginning.last(last_bytes.size()), last_bytes.begin());
    else
      read(size_ - last_bytes.size(), last_bytes);
  }
  // A repository's hooks or an editor may have added a line's end.
  std::string_view tail(reinterpret_cast<const char*>(last_bytes.data()), last_bytes.size());
  tail = tail.substr(0, tail.find_last_not_of("\r\n") + 1);
  // End of file, then end of buffer; in an anchor one spare byte follows.
  const std::string_view end_marker = "\x02\x01";
  if (tail.find(end_marker, std::max<std::size_t>(tail.size(), 3) - 3) == std::string_view::npos)
    throw InputError(path_, "the file is truncated; copy the trace's whole folder again");
}

void InputFile::unreadable() const {
  throw InputError(path_, std::string("a part of the trace cannot be read: ") + std::strerror(errno));
}

}  // namespace mpiwhy::formats::otf2
