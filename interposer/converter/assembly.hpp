#pragma once

#include <cstdint>
#include <string>

namespace mpiwhy::interposer {

struct Assembly {
  std::string problem;  // for the user; empty if all went well
  std::string notice;   // worth knowing, but nothing went wrong
  std::uint32_t ranks = 0;
};
// The leading rank's work: builds the archive from all ranks' summaries. Throws if it cannot.
Assembly assemble_archive(const std::string& trace, std::uint64_t job);

}  // namespace mpiwhy::interposer
