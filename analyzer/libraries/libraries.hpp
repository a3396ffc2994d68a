#pragma once

// What `table.def` knows of a frame.

#include <optional>

#include "analyzer/libraries/activity.hpp"
#include "formats/base/call_paths.hpp"

namespace mpiwhy {

enum class CodeKind : std::uint8_t {
  application,
  blas,
  fft,
  allocator,
  io,      // turning numbers into text and back
  openmp,  // threads that spin for want of work
  interpreter,
  gpu,
  system,
  kernel,
  child,
  mpi
};

struct KnownFrame {
  std::string_view library;  // its row's name; empty for code that the table does not know
  CodeKind kind{};
  std::optional<Activity> activity;
  bool grows = false;         // so the copying under it is `allocating`
  bool is_installed = false;  // in the system's folders, or among Python's packages

  bool is_own() const { return library.empty() && !is_installed; }
};
KnownFrame known_frame(const Place& frame);

// The folder under site-packages that holds the frame's script or extension, or empty.
std::string_view python_package_of(const Place& frame);

// A C++ function's parameters only add length.
std::string without_parameters(std::string name);
// Nor are its templates' arguments needed to find it in the source.
std::string plain_name(const std::string& name);

}  // namespace mpiwhy
