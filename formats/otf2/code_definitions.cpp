#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "formats/base/input_error.hpp"
#include "formats/otf2/definition_records.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

// "MPI_Send" for it and for Fortran's "mpi_send_"; nothing for a function that is not MPI's.
std::optional<std::string> mpi_name(std::string name) {
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  name.erase(std::min(name.find_first_of("( "), name.size()));
  name.erase(name.find_last_not_of('_') + 1);
  const std::size_t prefix = name.starts_with("mpi_") ? 4 : name.starts_with("mpix_") ? 5 : 0;
  if (prefix == 0) return std::nullopt;
  for (std::size_t i = 0; i <= prefix; ++i) name[i] = static_cast<char>(std::toupper(name[i]));
  return name;
}

// The procedure `diffuse` of the module `physics` is "__physics_MOD_diffuse" to GCC, "physics_mp_diffuse_" to
// Intel's compilers, "_QMphysicsPdiffuse" to Flang and "diffuse$physics_" to Cray's.
std::string as_written(const std::string& name) {
  constexpr std::size_t none = std::string::npos;
  if (const std::size_t at = name.find("_MOD_"); at != none && name.starts_with("__"))
    return name.substr(at + 5);
  if (const std::size_t at = name.rfind('P'); at != none && name.starts_with("_Q"))
    return name.substr(at + 1);
  if (!name.ends_with('_')) return name;
  if (const std::size_t at = name.find("_mp_"); at != none && at + 5 < name.size())
    return name.substr(at + 4, name.size() - at - 5);
  return name.substr(0, name.find('$', 1));
}

bool is_barrier(const DefinitionRecords::Region& region) {
  return region.role == OTF2_REGION_ROLE_BARRIER || region.role == OTF2_REGION_ROLE_IMPLICIT_BARRIER;
}

std::string_view runtime_of(const DefinitionRecords::Region& region) {
  constexpr std::array gpu_paradigms = {OTF2_PARADIGM_CUDA, OTF2_PARADIGM_HIP, OTF2_PARADIGM_OPENCL,
                                        OTF2_PARADIGM_OPENACC};
  if (std::ranges::count(gpu_paradigms, region.paradigm) > 0) return archive::gpu_regions;
  if (is_barrier(region)) return archive::barrier_regions;
  switch (region.paradigm) {
    case OTF2_PARADIGM_MPI:
    case OTF2_PARADIGM_PTHREAD:
    case OTF2_PARADIGM_SHMEM:
    case OTF2_PARADIGM_NONE: return archive::other_regions;
    default: return {};
  }
}

class PlaceTable {
 public:
  explicit PlaceTable(CallPaths& paths) : paths_(paths) {
    index_of({});
    index_of({.caller = "[kernel]", .library = std::string(archive::kernel_library)});
    index_of({.caller = "[child processes]"});
  }

  std::uint32_t index_of(Place place) {
    place.caller = as_written(place.caller);
    const auto [entry, added] = indices_.try_emplace(std::move(place), paths_.places.size());
    if (added) {
      paths_.places.push_back(entry->first);
      paths_.steps.push_back({entry->second});
    }
    return entry->second;
  }

 private:
  CallPaths& paths_;
  std::map<Place, std::uint32_t> indices_;
};

void resolve_regions(const DefinitionRecords& records, PlaceTable& places, Definitions& definitions) {
  const auto is_mpi = [](const auto& entry) { return entry.second.paradigm == OTF2_PARADIGM_MPI; };
  // Where MPI's regions are marked, a user's own "mpi_setup" is not one of them.
  const bool marked = std::ranges::any_of(records.regions, is_mpi);

  std::map<std::string, std::vector<std::uint32_t>> regions_by_function;
  for (const auto& entry : records.regions) {
    const auto& [id, region] = entry;
    const auto name = !marked || is_mpi(entry) ? mpi_name(records.text(region.name)) : std::nullopt;
    if (name) {
      regions_by_function[*name].push_back(id);
    } else if (region.role != OTF2_REGION_ROLE_ARTIFICIAL &&
               !(definitions.format_version && region.paradigm == OTF2_PARADIGM_SAMPLING)) {
      definitions.references.path_of_region.set(
          id, places.index_of({records.text(region.name), records.text(region.file), region.line,
                               std::string(runtime_of(region))}));
      if (region.role == OTF2_REGION_ROLE_DATA_TRANSFER) definitions.references.transfer_regions.insert(id);
      if (is_barrier(region)) definitions.references.barrier_regions.insert(id);
    }
  }
  if (regions_by_function.size() >= most_functions) {
    throw InputError(definitions.anchor, fmt::format("more than {} MPI functions", most_functions - 1));
  }
  for (const auto& [name, regions] : regions_by_function) {
    for (const auto id : regions)
      definitions.references.function_of_region.set(id, definitions.functions.size());
    definitions.functions.push_back(name);
  }
}

// A frame without a name is a part of its nearest caller in the same file that has one.
void name_the_nameless(CallPaths& paths) {
  for (CallPaths::Step& step : paths.steps) {
    const Place &own = paths.places[step.place], &outer = paths.place_of(step.outer);
    if (own.is_nameless() && !outer.is_nameless() && own.library == outer.library)
      step = paths.steps[step.outer];
  }
}

// Each source code location stands for a whole path, which its calling context continues.
void resolve_paths(DefinitionRecords& records, PlaceTable& places, Definitions& definitions) {
  const auto step_at = [&](std::uint32_t region, std::uint32_t file, std::uint32_t line) {
    const auto found = records.regions.find(region);
    const DefinitionRecords::Region* function = found == records.regions.end() ? nullptr : &found->second;
    const bool is_ours = function && definitions.format_version;
    const Place place{function ? records.text(function->name) : "", records.text(file), line,
                      is_ours ? records.text(function->description) : ""};
    CallPaths::Step step{places.index_of(place)};
    step.is_inlined = is_ours && function->role == OTF2_REGION_ROLE_CODE;
    if (is_ours && !records.text(function->file).empty())
      step.function =
          places.index_of({place.caller, records.text(function->file), function->line, place.library});
    return step;
  };
  std::map<std::array<std::uint32_t, 3>, CallPaths::Step> lines;  // many paths go through each
  std::vector<CallPaths::Step> steps;
  for (const auto& [id, source] : records.sources) {
    const auto& [region, parent] =
        records.callers.try_emplace(id, OTF2_UNDEFINED_REGION, OTF2_UNDEFINED_CALLING_CONTEXT).first->second;
    const auto [line, is_new] = lines.try_emplace({region, source.first, source.second});
    if (is_new) line->second = step_at(region, source.first, source.second);
    steps.emplace_back(line->second).outer =
        records.source_of_context.try_emplace(parent, OTF2_UNDEFINED_SOURCE_CODE_LOCATION).first->second;
  }
  IdMap& path_of_source = definitions.references.path_of_source;
  std::uint32_t next = definitions.paths.steps.size();
  for (const auto& [id, source] : records.sources) path_of_source.set(id, next++);
  for (const CallPaths::Step& step : steps)
    definitions.paths.steps.emplace_back(step).outer = path_of_source.find(step.outer).value_or(0);
  name_the_nameless(definitions.paths);
}

}  // namespace

void resolve_code(DefinitionRecords& records, Definitions& definitions) {
  PlaceTable places(definitions.paths);
  resolve_regions(records, places, definitions);
  resolve_paths(records, places, definitions);
}

}  // namespace mpiwhy::formats::otf2
