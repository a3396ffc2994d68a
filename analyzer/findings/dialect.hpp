#pragma once

#include "analyzer/findings/setup.hpp"

namespace mpiwhy {

// Advice in the words of the launcher and the MPI that a run used. Each is a command or setting in
// backquotes, or a plain description where those are unknown.
class Dialect {
 public:
  explicit Dialect(const Run& run);

  std::string bind_to_cores() const;
  std::string cores_per_rank(std::size_t cores) const;
  std::string ranks_per_host(std::size_t ranks) const;
  std::string neighbours_together() const;
  std::string set_variable(std::string_view name, std::string_view value) const;
  std::string avoid_hosts(std::span<const std::string> hosts) const;
  std::string whole_hosts() const;
  std::string shared_memory() const;
  std::string show_transport() const;
  std::string quicker_init() const;

 private:
  enum class Launcher : std::uint8_t { srun, open_mpi, hydra, intel_hydra, unknown };

  Launcher launcher_ = Launcher::unknown;
  std::string family_;
  bool transport_named_;
};

}  // namespace mpiwhy
