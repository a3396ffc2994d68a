#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace mpiwhy::formats {

// A file that cannot be used. The message names the file, the line if there is one, and the cause.
class InputError : public std::runtime_error {
 public:
  InputError(const std::string& file, const std::string& cause) : std::runtime_error(file + ": " + cause) {}
  InputError(const std::string& file, std::size_t line, const std::string& cause)
      : InputError(file + ":" + std::to_string(line), cause) {}
};

}  // namespace mpiwhy::formats
