#pragma once

// The conversion at a normal end. Every rank converts its own journals. The lowest rank that has one then
// waits for the others' summaries and builds the archive. They meet in the folder only, so a rank that was
// not traced holds up nobody.

#include <cstdint>
#include <string>

namespace mpiwhy::formats::convert {

bool leads_the_conversion(const std::string& trace, std::uint32_t rank);

void convert_own_journals(const std::string& trace, std::uint32_t rank);
// Tells the leading rank not to wait.
void give_up_own_journals(const std::string& trace, std::uint32_t rank, const std::string& cause);

struct Assembly {
  std::string problem;  // for the user; empty if all went well
  std::string notice;   // worth knowing, but nothing went wrong
};
// Throws if no archive could be built. The journals are kept then.
Assembly assemble_archive(const std::string& trace);

}  // namespace mpiwhy::formats::convert
