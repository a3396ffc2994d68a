#pragma once

// Where things are in a trace folder while it is being recorded.

#include <cstdint>
#include <string>

namespace mpiwhy::formats::journal {

inline std::string work_folder(const std::string& trace) { return trace + "/mpiwhy-journal"; }

// The work folder gets this name at once when the archive is whole, and is then removed.
inline std::string spent_folder(const std::string& trace) { return work_folder(trace) + ".spent"; }

// Present when conversion has ended and the journals were kept.
inline std::string outcome_file(const std::string& trace) { return work_folder(trace) + "/outcome"; }

inline std::string journal_file(const std::string& trace, std::uint32_t rank, std::uint32_t thread) {
  return work_folder(trace) + '/' + std::to_string(rank) + '.' + std::to_string(thread) + ".journal";
}

// The C library's frames, and _start above them, are the same in every path.
inline bool ends_call_paths(std::string_view module) {
  return module.find("/libc.so") != std::string_view::npos;
}

}  // namespace mpiwhy::formats::journal
