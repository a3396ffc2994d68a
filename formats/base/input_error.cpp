#include "formats/base/input_error.hpp"

namespace mpiwhy::formats {

InputError::InputError(const std::string& file, const std::string& cause)
    : std::runtime_error(file + ": " + cause) {}

InputError::InputError(const std::string& file, std::size_t line, const std::string& cause)
    : InputError(file + ":" + std::to_string(line), cause) {}

}  // namespace mpiwhy::formats
