#include "formats/convert/symbols/rank_paths.hpp"

namespace mpiwhy::formats::convert {
namespace {

// Its frames only lead from a script to MPI.
bool serves_scripts(std::string_view module) {
  const std::string_view name = module.substr(module.rfind('/') + 1);
  return name.starts_with("python") || name.starts_with("libpython") ||
         module.find("/mpi4py/") != std::string::npos;
}

}  // namespace

Id RankPaths::module(const journal::Module& module) {
  const Id id = modules_[module.path];
  if (id == summary_.modules.size()) summary_.modules.push_back(module);
  return id;
}

journal::Frame RankPaths::frame_for(const Place& place) {
  const Id id = places_[place];
  if (id == summary_.named_places.size()) summary_.named_places.push_back(place);
  return {named_module, id};
}

Id RankPaths::path(const std::vector<journal::Frame>& frames) {
  if (frames.empty()) return no_id;
  const Id id = paths_[frames];
  if (id == summary_.paths.size()) summary_.paths.push_back(frames);
  return id;
}

Id RankPaths::path(const journal::Site& site, const std::vector<journal::Module>& modules) {
  std::vector<journal::Frame> frames;
  for (const auto [own, offset] : site.frames) {
    const std::string& file = modules[own].path;
    if ((!frames.empty() && journal::ends_call_paths(file)) || (!site.script.empty() && serves_scripts(file)))
      break;
    frames.push_back({module(modules[own]), offset});
  }
  for (const Place& place : site.script) frames.push_back(frame_for(place));
  return path(frames);
}

}  // namespace mpiwhy::formats::convert
