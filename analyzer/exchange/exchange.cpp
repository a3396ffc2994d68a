#include "analyzer/exchange/exchange.hpp"

namespace mpiwhy {

void all_or_none(Exchange& exchange, const std::function<void()>& work) {
  if (exchange.workers() == 1) return work();
  std::vector<char> error;
  try {
    work();
  } catch (const std::exception& failure) {
    error.assign(failure.what(), failure.what() + std::strlen(failure.what()) + 1);
  }
  const std::vector<char> errors = all_gather(exchange, error);
  if (!errors.empty()) throw SharedError(errors.data());
}

}  // namespace mpiwhy
