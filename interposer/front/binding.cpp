// Binds each entry on its first call: to the back end for the process's MPI, or else straight to that MPI.
// This library is loaded into shells and launchers too, so it uses nothing but libc.

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "formats/journal/sonames.hpp"
#include "interposer/contract/contract.hpp"

extern "C" {
__thread mpiwhy::interposer::ThreadSlot mpiwhy_thread;
[[gnu::visibility("hidden")]] extern void* mpiwhy_targets[];
}

namespace mpiwhy::interposer {
namespace {

constexpr const char* symbols[] = {
#define FUNCTION(name, symbol, second_symbol, ...) #symbol, #second_symbol,
#include "interposer/contract/functions.def"
#undef FUNCTION
};

void* next_definitions[2 * function_count];
char own_folder[PATH_MAX];
char first_working_folder[PATH_MAX];
Front front = {MPIWHY_VERSION, function_count, next_definitions, nullptr, own_folder, first_working_folder};
void* const* handlers = nullptr;
pthread_once_t back_end_once = PTHREAD_ONCE_INIT;

Dl_info object_at(const void* address) {
  Dl_info object{};
  dladdr(address, &object);
  return object;
}

// The program may change its folder before MPI_Init. Another library's constructor may call MPI before ours.
[[gnu::constructor]] void note_the_start() {
  if (front.loaded_at.tv_sec != 0) return;
  const int saved_errno = errno;
  clock_gettime(CLOCK_MONOTONIC, &front.loaded_at);
  if (!getcwd(first_working_folder, PATH_MAX)) std::strcpy(first_working_folder, ".");
  if (realpath(object_at(&front).dli_fname, own_folder)) *std::strrchr(own_folder, '/') = '\0';
  errno = saved_errno;
}

struct NthObject {
  int remaining;
  char path[PATH_MAX];
};

int copy_path_of_nth(dl_phdr_info* object, std::size_t, void* data) {
  auto& wanted = *static_cast<NthObject*>(data);
  if (wanted.remaining-- > 0) return 0;
  std::snprintf(wanted.path, PATH_MAX, "%s", object->dlpi_name);
  return 1;
}

// We keep the address, so its library must outlast the application's dlclose.
void* kept_loaded(void* definition) {
  dlopen(object_at(definition).dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  return definition;
}

// RTLD_NEXT does not see what a plug-in or Python has loaded with RTLD_LOCAL.
void* next_definition(const char* symbol) {
  if (void* found = dlsym(RTLD_NEXT, symbol)) return kept_loaded(found);
  for (int index = 1;; ++index) {
    NthObject object{index};
    if (dl_iterate_phdr(copy_path_of_nth, &object) == 0) return nullptr;
    void* library = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    void* found = dlsym(library, symbol);
    dlclose(library);
    if (found && object_at(found).dli_fbase != object_at(&front).dli_fbase) return kept_loaded(found);
  }
}

const char* soname_of(void* library) {
  link_map* map = nullptr;
  if (dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) return "";
  ElfW(Addr) strings = 0;
  ElfW(Addr) name = 0;
  for (const ElfW(Dyn)* tag = map->l_ld; tag->d_tag != DT_NULL; ++tag) {
    if (tag->d_tag == DT_STRTAB) strings = tag->d_un.d_ptr;
    if (tag->d_tag == DT_SONAME) name = tag->d_un.d_val;
  }
  if (strings < map->l_addr) strings += map->l_addr;  // the loader leaves a read-only section unrelocated
  return name != 0 ? reinterpret_cast<const char*>(strings + name) : map->l_name;
}

bool speaks_for_the_job() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PMI_ID", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(variable)) return std::strcmp(rank, "0") == 0;
  }
  return true;
}

// Other profiling tools define MPI_Init and even PMPI_Init, but hardly this.
constexpr const char* mark_of_an_mpi = "PMPI_Get_version";

void load_back_end() {
  note_the_start();
  front.mpi_library = dlopen(object_at(next_definition(mark_of_an_mpi)).dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!front.mpi_library) return;
  const char* soname = soname_of(front.mpi_library);
  char path[2 * PATH_MAX];
  const auto has_back_end = [&](const char* served) {
    std::snprintf(path, sizeof path, "%s/mpiwhy/backend-%s.so", own_folder, served);
    return access(path, F_OK) == 0;
  };
  const bool exists = has_back_end(soname) || (formats::journal::is_cray_mpich(soname) &&
                                               has_back_end(formats::journal::cray_soname));
  void* back_end = exists ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (void* attach = back_end ? dlsym(back_end, attach_symbol) : nullptr)
    handlers = reinterpret_cast<Attach>(attach)(&front);
  if (handlers || !speaks_for_the_job()) return;
  if (exists && !back_end) {
    dprintf(STDERR_FILENO, "mpiwhy: running untraced: %s\n", dlerror());
  } else {
    dprintf(STDERR_FILENO,
            "mpiwhy: running untraced: there is no back end for this MPI (%s); to add one, build mpiwhy with "
            "cmake -DMPIWHY_MPI_WRAPPERS=/path/to/its/mpicc\n",
            soname);
  }
}

// Null if nothing else defines the symbol.
void* bind(std::uint32_t entry) {
  void* next = next_definition(symbols[entry]);
  if (!next) return nullptr;
  next_definitions[entry] = next;
  // Serial stand-ins for MPI have no profiling interface, and nothing to record.
  if (next_definition(mark_of_an_mpi)) pthread_once(&back_end_once, load_back_end);
  void* target = handlers ? handlers[entry / 2] : next;
  __atomic_store_n(&mpiwhy_targets[entry], target, __ATOMIC_RELEASE);
  return target;
}

// A program that looks for MPI with dlsym or a weak reference finds our symbols, though it has no MPI.
long answer_without_mpi(const char* symbol, long first_argument) {
  if (!std::strstr(symbol, "MPI_Initialized") && !std::strstr(symbol, "MPI_Finalized")) return -1;
  *reinterpret_cast<int*>(first_argument) = 0;
  return 0;
}

}  // namespace

// AddressSanitizer refuses to start behind a preloaded library, which might replace malloc. We do not.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}

extern "C" [[gnu::visibility("hidden")]] long mpiwhy_first_call(long a, long b, long c, long d, long e,
                                                                long f, long g, long h, long i, long j,
                                                                long k, long l, long m) {
  const std::uint32_t entry = mpiwhy_thread.entry;
  const int saved_errno = errno;
  void* target = bind(entry);
  dlerror();
  errno = saved_errno;
  if (!target) return answer_without_mpi(symbols[entry], a);
  mpiwhy_thread.entry = entry;
  return reinterpret_cast<AnyFunction>(target)(a, b, c, d, e, f, g, h, i, j, k, l, m);
}

}  // namespace mpiwhy::interposer
