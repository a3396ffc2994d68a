#pragma once

#include <stdexcept>

namespace mpiwhy::cli {

class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace mpiwhy::cli
