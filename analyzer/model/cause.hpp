#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace mpiwhy {

// In the order in which the replay removes them.
enum class Cause {
  startup,
  shutdown,
  hang,  // known only in a job that got stuck
  cpu_contention,
  blocked,
  mpi_io,
  network,
  local_communication,
  untraced,  // known only where the program paused the recording
  serialization,
  imbalance,
  compute
};

inline constexpr std::array all_causes = {
    Cause::startup,  Cause::shutdown,      Cause::hang,      Cause::cpu_contention,
    Cause::blocked,  Cause::mpi_io,        Cause::network,   Cause::local_communication,
    Cause::untraced, Cause::serialization, Cause::imbalance, Cause::compute};

// A cause below this share of the wall time, the loss or the change is no finding: runs differ by as much.
inline constexpr double least_finding_share = 0.05;

struct CauseWords {
  std::string_view name;     // in JSON and CSV
  std::string_view label;    // in headings and legends
  std::string_view meaning;  // beside the label
  std::string_view phrase;   // in a sentence
};

constexpr CauseWords words_of(Cause cause) {
  constexpr std::array<CauseWords, all_causes.size()> words = {{
      {"startup", "Start-up", "until MPI_Init has ended", "starting up"},
      {"shutdown", "Shutdown", "MPI_Finalize", "MPI_Finalize"},
      {"hang", "Waiting that never ended", "the job stood still", "waiting that never ended"},
      {"cpu_contention", "CPU contention", "ready to run, but waiting for a core", "waiting for a CPU"},
      {"blocked", "Blocked", "asleep outside MPI, as in file I/O", "sleeping outside MPI"},
      {"mpi_io", "MPI file I/O", "reading and writing through MPI", "MPI's file I/O"},
      {"network", "Network", "messages between hosts", "the network"},
      {"local_communication", "Local communication", "messages within a host", "communication"},
      {"untraced", "Untraced", "the program paused the recording",
       "the part of the run that was not recorded"},
      {"serialization", "Serialization", "ranks taking turns", "ranks taking turns"},
      {"imbalance", "Imbalance", "the busiest rank's extra work", "ranks that take longer than the others"},
      {"compute", "Compute", "the program's own work", "computing"},
  }};
  return words[static_cast<std::size_t>(cause)];
}
constexpr std::string_view name_of(Cause cause) { return words_of(cause).name; }

// A run that lacks such a cause is known to have none of it, and its answers do not speak of it.
constexpr bool is_exceptional(Cause cause) { return cause == Cause::hang || cause == Cause::untraced; }

// Seconds per cause; empty for a cause that the input cannot tell.
struct CauseSeconds {
  std::array<std::optional<double>, all_causes.size()> values;

  std::optional<double>& operator[](Cause cause) { return values[static_cast<std::size_t>(cause)]; }
  const std::optional<double>& operator[](Cause cause) const {
    return values[static_cast<std::size_t>(cause)];
  }
  double or_zero(Cause cause) const { return (*this)[cause].value_or(0); }
  // Answers list a cause that is unknown too.
  bool lists(Cause cause) const { return !is_exceptional(cause) || (*this)[cause]; }
};

}  // namespace mpiwhy
