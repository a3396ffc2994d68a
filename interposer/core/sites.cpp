#include "interposer/core/sites.hpp"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "interposer/core/functions.hpp"

namespace mpiwhy::interposer {
namespace {

constexpr std::size_t max_cached_paths = 4096;
constexpr std::size_t max_distinct_paths = 50'000;  // past this, a new site is its innermost caller alone

struct LoadedObject {
  Address inside;
  Address bias = 0;
  const char* path = nullptr;
};

// Unlike dladdr, this searches no symbol table.
LoadedObject object_around(Address address) {
  LoadedObject result{address};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* data) {
        auto& wanted = *static_cast<LoadedObject*>(data);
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
  return false;
}

// A Fortran MPI_Gatherv asks for the communicator's size, and an array section gets a datatype made for it.
bool is_bindings_own_call(std::string_view function, const std::vector<Address>& go_betweens) {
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
  Path*& first = buckets_[bucket_of(caller)];
  for (Path** link = &first; *link; link = &(*link)->next) {
    Path* path = *link;
    if (!path->fits(function, caller)) continue;
    *link = path->next;
    path->next = first;
    first = path;
    return path->site;
  }
  const KeepErrno keep;
  const Ticks before = Clock::now();
  // A stack pointer that is never the same twice would have us walk on every call.
  if (walking_ticks_ > Clock::from_microseconds(200'000) + (before - created_at_) / 100)
    return site_of(function, {caller.return_address});
  const std::uint32_t site = walk(function, caller);
  const Ticks took = Clock::now() - before;
  walking_ticks_ += std::min(took, Clock::from_microseconds(200));  // any more was spent off the CPU
  ring_.header().slow_path_ticks += std::min(took, Clock::from_microseconds(200));
  return site;
} catch (const std::exception&) {
  return not_the_applications;
}

std::uint32_t Sites::walk(std::uint32_t function, Caller caller) {
  Path path{caller, function};
  std::vector<Address> addresses{caller.return_address};
  unw_context_t context;
  unw_cursor_t cursor;
  bool walking = unw_getcontext(&context) == 0 && unw_init_local(&cursor, &context) == 0;
  while (walking && addresses.size() <= max_depth && unw_step(&cursor) > 0) {
    unw_word_t address = 0;
    unw_word_t stack = 0;
    unw_get_reg(&cursor, UNW_REG_IP, &address);
    unw_get_reg(&cursor, UNW_REG_SP, &stack);
    if (stack <= caller.stack) continue;
    // Without unwind tables libunwind guesses, so believe only a slot that it has itself just read.
    const Address slot = stack - sizeof(Address);
    unw_save_loc_t saved{};
    walking = unw_get_save_loc(&cursor, UNW_REG_IP, &saved) == 0 && saved.type == UNW_SLT_MEMORY &&
              saved.u.addr == slot;
    const char* object = walking ? object_around(address).path : nullptr;
    if (!object) break;
    path.links[addresses.size() - 1] = {slot, address};
    addresses.push_back(address);
    walking = !journal::ends_call_paths(object);
  }
  path.site = site_of(function, addresses);

  if (paths_.size() == max_cached_paths) {
    paths_.clear();
    buckets_.fill(nullptr);
  }
  paths_.reserve(max_cached_paths);
  Path*& first = buckets_[bucket_of(caller)];
  path.next = first;
  first = &paths_.emplace_back(path);
  return path.site;
}

std::uint32_t Sites::site_of(std::uint32_t function, const std::vector<Address>& addresses) {
  std::uint64_t hash = function;
  for (const Address address : addresses) hash = journal::mix(hash, address);
  if (const auto known = site_by_hash_.find(hash); known != site_by_hash_.end()) return known->second;

  const auto own = std::ranges::find_if_not(addresses, is_go_between);
  const bool full = site_by_hash_.size() >= max_distinct_paths;
  std::uint32_t site = not_the_applications;
  if (!is_bindings_own_call(functions[function].name, {addresses.begin(), own})) {
    if (full && addresses.size() > 1)
      return site_of(function, {own == addresses.end() ? addresses[0] : *own});
    site = define(function, {own, addresses.end()});
  }
  return site_by_hash_[hash] = site;
}

std::uint32_t Sites::define(std::uint32_t function, const std::vector<Address>& addresses) {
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
  stat(name, &status);
  const journal::ModuleDefinition definition{static_cast<std::uint64_t>(status.st_size), status.st_mtime};
  ring_.put_parts(journal::Kind::module, 0,
                  {bytes_of(&definition), realpath(name, resolved.data()) ? resolved.c_str() : name});
  modules_.push_back(path);
  return modules_.size() - 1;
}

}  // namespace mpiwhy::interposer
