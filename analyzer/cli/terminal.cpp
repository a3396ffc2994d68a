#include "analyzer/cli/terminal.hpp"

#include <sys/ioctl.h>

#include <cstdlib>
#include <string_view>

namespace mpiwhy::cli {

std::optional<std::size_t> terminal_columns(int descriptor) {
  const char* const type = std::getenv("TERM");
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || (type != nullptr && std::string_view(type) == "dumb"))
    return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace mpiwhy::cli
