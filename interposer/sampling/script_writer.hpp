#pragma once

#include <map>

#include "interposer/sampling/python.hpp"
#include "interposer/storage/ring.hpp"

namespace mpiwhy::interposer {

// Puts the lines of a script that snapshots were in into a journal, and names each line once.
class ScriptWriter {
 public:
  explicit ScriptWriter(Ring& ring) : ring_(ring) {}

  // Before each batch of snapshots, as code may have gone since the last.
  void forget_code() { identities_.clear(); }
  // Before the snapshot's stack.
  void write(const python::Positions& positions);

 private:
  std::uint32_t id_of(python::Position position);

  Ring& ring_;
  std::map<std::uint64_t, std::optional<std::uint64_t>> identities_;  // by the code's address
  std::map<python::Position, std::uint32_t> ids_;                     // with the identity for the code
  std::uint32_t defined_ = 0;
};

}  // namespace mpiwhy::interposer
