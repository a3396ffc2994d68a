#pragma once

// How the processes of a command tell `mpiwhy record` how far they got, so that it can say why there is no
// trace. They append lines to a memfd of record's, which only those on its host can reach.

#include <string_view>

namespace mpiwhy::formats::journal::notes {

// Not for users: "/proc/PID/fd/N NAME". A writer must first see that the link leads to "/memfd:NAME", as
// that path is some other file on another host.
inline constexpr const char* variable = "MPIWHY_NOTES";

// The library was loaded into a process that a launcher has given a rank.
inline constexpr std::string_view rank = "rank\n";
// A process has called MPI_Init, MPI_Init_thread or MPI_Session_init.
inline constexpr std::string_view init = "init\n";
// From here on the recorder speaks for itself: it has a journal, or the job has been told why not.
inline constexpr std::string_view settled = "settled\n";

}  // namespace mpiwhy::formats::journal::notes
