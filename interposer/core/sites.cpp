#include "interposer/core/sites.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <utility>

#include "formats/journal/sonames.hpp"
#include "interposer/core/functions.hpp"

namespace mpiwhy::interposer {
namespace {

constexpr std::size_t max_cached_paths = 4096;
constexpr std::size_t max_distinct_paths = 50'000;  // past this, a new site is its innermost caller alone

struct LoadedObject {
  Address inside;
  Address bias = 0;
  const char* path = nullptr;
  std::uint64_t unloads = 0;  // of any library, so far
};

// Unlike dladdr, this searches no symbol table.
LoadedObject object_around(Address address) {
  LoadedObject result{address};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* data) {
        auto& wanted = *static_cast<LoadedObject*>(data);
        wanted.unloads = object->dlpi_subs;
        for (int index = 0; index < object->dlpi_phnum; ++index) {
          const auto& segment = object->dlpi_phdr[index];
          if (segment.p_type != PT_LOAD ||
              wanted.inside - object->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
            continue;
          wanted.bias = object->dlpi_addr;
          wanted.path = object->dlpi_name;
          return 1;
        }
        return 0;
      },
      &result);
  return result;
}

// Whether the code only passes an application's call on: a language binding, or libmpiwhy.so itself.
bool is_go_between(Address address) {
  const char* path = object_around(address).path;
  const std::string name = base_name(path ? path : "");
  for (const char* prefix : {"libmpiwhy.", "libmpi_mpifh", "libmpi_usempi", "libmpi_cxx", "libmpifort",
                             "libmpichfort", "libmpicxx", "libmpichcxx", "libmpi.", "libmpich."}) {
    if (name.starts_with(prefix)) return true;
  }
  return journal::is_cray_mpich(name);
}

// A Fortran MPI_Gatherv asks for the communicator's size, and an array section gets a datatype made for it.
bool is_bindings_own_call(std::string_view function, std::span<const Address> go_betweens) {
  constexpr std::string_view helpers[] = {
      "MPI_Comm_size",       "MPI_Comm_rank",           "MPI_Comm_remote_size",
      "MPI_Comm_test_inter", "MPI_Cartdim_get",         "MPI_Topo_test",
      "MPI_Type_commit",     "MPI_Type_free",           "MPI_Graph_neighbors_count",
      "MPI_Type_contiguous", "MPI_Type_create_hvector", "MPI_Dist_graph_neighbors_count",
      "MPI_Type_size",       "MPI_Type_get_envelope",   "MPI_Initialized"};
  if (std::ranges::find(helpers, function) == std::end(helpers)) return false;
  bool named = false;
  for (const Address address : go_betweens) {
    Dl_info symbol{};
    if (dladdr(reinterpret_cast<void*>(address - 1), &symbol) == 0 || !symbol.dli_sname) continue;
    if (std::strstr(symbol.dli_fname, "cxx") || strcasestr(symbol.dli_sname, function.substr(4).data()))
      return false;
    named = true;
  }
  return named;
}

}  // namespace

std::uint32_t Sites::search(std::uint32_t function, Caller caller) noexcept try {
  if (const Path* path = cached(function, caller)) return (buckets_[bucket_of(caller)] = path)->site;
  const KeepErrno keep;
  const Ticks before = Clock::now();
  // A stack pointer that is never the same twice would have us walk on every call.
  if (walking_ticks_ > Clock::from_microseconds(200'000) + (before - created_at_) / 100)
    return site_of(function, {&caller.return_address, 1});
  const std::uint32_t site = walk(function, caller);
  const Ticks took = Clock::now() - before;
  walking_ticks_ += std::min(took, Clock::from_microseconds(200));  // any more was spent off the CPU
  ring_.header().slow_path_ticks += std::min(took, Clock::from_microseconds(200));
  return site;
} catch (const std::exception&) {
  return not_the_applications;
}

const Sites::Path* Sites::cached(std::uint32_t function, Caller caller) const {
  for (std::uint64_t key = root_of(function, caller);;) {
    const auto found = branches_.find(key);
    if (found == branches_.end()) return nullptr;
    const auto [slot, path] = found->second;
    if (path) return path;
    key = journal::mix(key, *reinterpret_cast<const Address*>(slot));
  }
}

void Sites::cache(const Path& path) {
  if (paths_.size() == max_cached_paths) {
    paths_.clear();
    branches_.clear();
    buckets_.fill(nullptr);
  }
  const Path* kept = buckets_[bucket_of(path.caller)] = &paths_.emplace_back(path);
  std::uint64_t key = root_of(path.function, path.caller);
  for (const Link* link = path.links.data(); link->slot != 0; ++link) {
    branches_[key] = {link->slot};
    key = journal::mix(key, link->return_address);
  }
  branches_[key] = {0, kept};
}

std::uint32_t Sites::walk(std::uint32_t function, Caller caller) {
  const Undisturbed undisturbed;

  const std::uint64_t unloads = object_around(caller.return_address).unloads;
  if (std::exchange(unloads_seen_, unloads) != unloads) forget_unwind_tables();
  Path path{caller, function};
  std::vector<Address> addresses{caller.return_address};
  walk_stack(caller.stack, [&](Address slot, Address address) {
    const char* object = object_around(address).path;
    if (!object) return false;
    path.links[addresses.size() - 1] = {slot, *reinterpret_cast<const Address*>(slot)};
    addresses.push_back(address);
    return addresses.size() <= max_depth && !journal::ends_call_paths(object);
  });
  path.site = site_of(function, addresses);

  cache(path);
  return path.site;
}

std::uint32_t Sites::site_of(std::uint32_t function, std::span<const Address> addresses) {
  std::uint64_t hash = function;
  for (const Address address : addresses) hash = journal::mix(hash, address);
  if (const auto known = site_by_hash_.find(hash); known != site_by_hash_.end()) return known->second;

  const Undisturbed undisturbed;
  const auto own = std::ranges::find_if_not(addresses, is_go_between);
  const bool full = site_by_hash_.size() >= max_distinct_paths;
  std::uint32_t site = not_the_applications;
  if (!is_bindings_own_call(functions[function].name, {addresses.begin(), own})) {
    if (full && addresses.size() > 1)
      return site_of(function, {own == addresses.end() ? addresses.data() : &*own, 1});
    site = define(function, {own, addresses.end()});
  }
  return site_by_hash_[hash] = site;
}

std::uint32_t Sites::define(std::uint32_t function, std::span<const Address> addresses) {
  if (site_count_ + 1 == journal::max_sites) return not_the_applications;
  std::vector<journal::Frame> frames;
  for (const Address address : addresses) {
    const LoadedObject object = object_around(address);
    if (object.path) frames.push_back({module_id(object.path), address - object.bias});
  }
  const journal::SiteDefinition definition{frames.size()};
  ring_.put_parts(journal::Kind::site, static_cast<std::uint64_t>(functions[function].role),
                  {bytes_of(&definition), bytes_of(frames.data(), frames.size()), functions[function].name});
  return ++site_count_;
}

std::uint64_t Sites::module_id(const std::string& path) {
  if (const auto known = std::ranges::find(modules_, path); known != modules_.end())
    return known - modules_.begin();
  const char* name = path.empty() ? "/proc/self/exe" : path.c_str();
  std::string resolved(PATH_MAX, '\0');
  struct stat status {};
  if (realpath(name, resolved.data())) name = resolved.c_str();
  stat(name, &status);
  const journal::ModuleDefinition definition{static_cast<std::uint64_t>(status.st_size), status.st_mtime};
  ring_.put_parts(journal::Kind::module, 0, {bytes_of(&definition), name});
  modules_.push_back(path);
  return modules_.size() - 1;
}

}  // namespace mpiwhy::interposer
