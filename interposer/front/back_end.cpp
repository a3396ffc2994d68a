#include "interposer/front/back_end.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "formats/journal/notes.hpp"
#include "formats/journal/sonames.hpp"
#include "interposer/front/messages.hpp"
#include "interposer/front/objects.hpp"
#include "interposer/front/sandbox.hpp"

namespace mpiwhy::interposer::back_end {
namespace {

char own_folder[PATH_MAX];
char first_working_folder[PATH_MAX];
char complaint[1024];

Front front = {.version = MPIWHY_VERSION,
               .functions = function_count,
               .next = next_definitions,
               .own_folder = own_folder,
               .first_working_folder = first_working_folder,
               .sandbox = &sandbox::state,
               .find_symbol = objects::symbol_anywhere,
               .may_tell_user = messages::may_tell_user,
               .tell_user = messages::tell_user,
               .note = messages::note,
               .beware_of_unseen_filters = sandbox::beware_of_unseen_filters};

// Before glibc 2.34 the loader's functions are in libdl, which every MPI has loaded but a shell has not.
#define MPIWHY_LOADER(name) reinterpret_cast<decltype(&::name)>(objects::next_in_c_library(#name))

void find_own_folder() {
  static char path[2 * PATH_MAX];
  const char* name = objects::own_path();
  std::snprintf(path, sizeof path, "%s/%s", name[0] == '/' ? "" : first_working_folder, name);
  if (realpath(path, own_folder)) *std::strrchr(own_folder, '/') = '\0';
}

// Null if there is none.
const char* file_for(const char* soname) {
  static char path[2 * PATH_MAX];
  const auto exists = [](const char* served) {
    std::snprintf(path, sizeof path, "%s/mpiwhy/backend-%s.so", own_folder, served);
    return access(path, F_OK) == 0;
  };
  namespace journal = formats::journal;
  return exists(soname) || (journal::is_cray_mpich(soname) && exists(journal::cray_soname)) ? path : nullptr;
}

}  // namespace

void note_the_start() {
  clock_gettime(CLOCK_MONOTONIC, &front.loaded_at);
  if (!getcwd(first_working_folder, PATH_MAX)) std::strcpy(first_working_folder, ".");
}

void load_for(const link_map* mpi) {
  sandbox::try_inherited_filters();
  if ((sandbox::state.forbidden & ability::journals) != 0) return give_up_for_sandbox();
  // It does not see our threads wait for each other, and would fail the program for races.
  if (objects::symbol_anywhere("__tsan_init")) {
    std::strcpy(complaint, "running untraced: ThreadSanitizer would take the recorder's threads for races");
    return;
  }
  const auto open = MPIWHY_LOADER(dlopen);
  const auto last_error = MPIWHY_LOADER(dlerror);
  const char* soname = objects::soname_of(mpi);
  std::snprintf(complaint, sizeof complaint,
                "running untraced: there is no back end for this MPI (%s); to add one, build mpiwhy with "
                "cmake -DMPIWHY_MPI_WRAPPERS=/path/to/its/mpicc",
                soname);
  find_own_folder();
  const char* file = open ? file_for(soname) : nullptr;
  if (!file) return;
  front.mpi_library = open(mpi->l_name, RTLD_LAZY | RTLD_NOLOAD);
  void* library = front.mpi_library ? open(file, RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (void* attach = library ? MPIWHY_LOADER(dlsym)(library, attach_symbol) : nullptr) {
    loaded = reinterpret_cast<Attach>(attach)(&front);
  } else if (const char* error = last_error()) {
    std::snprintf(
        complaint, sizeof complaint,
        "running untraced: the back end cannot be loaded here (%.800s); build mpiwhy on this system", error);
  }
  last_error();
}

void give_up_for_sandbox() {
  loaded = nullptr;
  std::strcpy(complaint,
              "running untraced: a seccomp filter may forbid system calls that the recorder needs");
}

void tell_why_not() {
  const char* rank = messages::rank();
  if ((!rank || std::strcmp(rank, "0") == 0) && !messages::tell_user(complaint)) return;
  messages::note(formats::journal::notes::settled);
}

}  // namespace mpiwhy::interposer::back_end
