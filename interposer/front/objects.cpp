#include "interposer/front/objects.hpp"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <climits>
#include <span>

#include "interposer/contract/dynamic_section.hpp"

namespace mpiwhy::interposer::objects {
namespace {

int global_objects = INT_MAX;  // after ours

// Those whose addresses we keep. The loader does not know of that, and would let the application unload them.
std::array<std::atomic<const link_map*>, 32> needed;
std::atomic<std::size_t> pinned = 0;

DynamicSection section_of(const link_map* object) { return {object->l_addr, object->l_ld}; }

const link_map* own_object() {
  const link_map* object = _r_debug.r_map;
  while (object->l_ld != _DYNAMIC && object->l_next) object = object->l_next;
  return object;
}

template <class Step>
void with_the_list_locked(Step step) {
  dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t, void* data) {
        (*static_cast<Step*>(data))(*first);
        return 1;
      },
      &step);
}

[[gnu::tls_model("initial-exec")]] __thread int open_unloadings;

void need(const link_map* object) {
  if (open_unloadings > 0) return;
  for (auto& place : needed) {
    const link_map* holder = nullptr;
    if (place.compare_exchange_strong(holder, object) || holder == object) return;
  }
}

const link_map* object_around(std::uintptr_t address) {
  const link_map* best = _r_debug.r_map;
  for (const link_map* object = best; object; object = object->l_next) {
    if (object->l_addr <= address && (best->l_addr > address || object->l_addr > best->l_addr)) best = object;
  }
  return best;
}

const link_map* object_named(const char* name) {
  const link_map* object = _r_debug.r_map;
  while (object && std::strcmp(soname_of(object), name) != 0 && std::strcmp(object->l_name, name) != 0)
    object = object->l_next;
  return object;
}

// A profiling tool stands before an MPI, and is no rival of it.
bool is_layer(const link_map* object) {
  const DynamicSection section = section_of(object);
  bool uses_mpi = section.imports_any_of("PMPI_");
  section.for_each_name(DT_NEEDED, [&](const char* name) {
    const link_map* other = object_named(name);
    uses_mpi = uses_mpi || (other && section_of(other).find(mark_of_an_mpi));
  });
  return uses_mpi && !section.find(mark_of_an_mpi);
}

// An object and what it was linked against, in the order of the loader's search. Use it with the list locked.
class Scope {
 public:
  std::span<const link_map* const> of(std::uintptr_t caller, const dl_phdr_info& list) {
    const link_map* root = object_around(caller);
    if (root != members_[0] || changes_ != list.dlpi_adds + list.dlpi_subs) {
      changes_ = list.dlpi_adds + list.dlpi_subs;
      members_[0] = root;
      size_ = 1;
      for (std::size_t next = 0; next < size_; ++next)
        section_of(members_[next]).for_each_name(DT_NEEDED, [&](const char* name) { add(name); });
    }
    return {members_.data(), size_};
  }

 private:
  void add(const char* name) {
    const link_map* object = object_named(name);
    for (std::size_t index = 0; index < size_; ++index) {
      if (members_[index] == object) return;
    }
    if (object && size_ < members_.size()) members_[size_++] = object;
  }

  std::array<const link_map*, 1024> members_;
  std::size_t size_;
  std::uint64_t changes_;
} scope;

}  // namespace

void note_the_start() {
  with_the_list_locked([](const dl_phdr_info&) {
    int count = 0;
    for (const link_map* object = own_object()->l_next; object; object = object->l_next) ++count;
    global_objects = count;
  });
}

const char* own_path() { return own_object()->l_name; }

// The search ends at the C library, and nothing before that can be unloaded.
void* next_in_c_library(const char* symbol) {
  const link_map* own = own_object();
  for (const link_map* start : {own->l_next, _r_debug.r_map}) {
    for (const link_map* object = start; object; object = object->l_next) {
      if (void* address = object == own ? nullptr : section_of(object).find(symbol)) return address;
    }
  }
  return nullptr;
}

Definition definition_for(const char* symbol, std::uintptr_t caller) {
  Definition found;
  with_the_list_locked([&](const dl_phdr_info& list) {
    const link_map* own = own_object();
    const link_map* latest = nullptr;  // that is no layer, unless it is the first
    int index = 0;
    for (const link_map* object = own->l_next; object && !found.is_global && !found.has_rivals;
         object = object->l_next, ++index) {
      void* address = section_of(object).find(symbol);
      if (!address || (latest && is_layer(object))) continue;
      if (latest) found.has_rivals = !is_layer(latest);
      if (!latest) found = {address, object, index < global_objects};
      latest = object;
    }
    for (const link_map* object : found.has_rivals ? scope.of(caller, list) : std::span<const link_map*>()) {
      void* address = object == own ? nullptr : section_of(object).find(symbol);
      if (!address) continue;
      found = {.address = address, .object = object, .has_rivals = true, .is_in_scope = true};
      break;
    }
    if (found.object) need(found.object);
  });
  return found;
}

void* symbol_anywhere(const char* symbol) {
  void* address = section_of(_r_debug.r_map).find(symbol);
  return address ? address : definition_for(symbol, 0).address;
}

bool is_in_scope(const link_map* object, std::uintptr_t caller) {
  bool is_member = false;
  with_the_list_locked([&](const dl_phdr_info& list) {
    for (const link_map* member : scope.of(caller, list)) is_member = is_member || member == object;
  });
  return is_member;
}

const char* soname_of(const link_map* object) {
  const char* slash = std::strrchr(object->l_name, '/');
  const char* soname = slash ? slash + 1 : object->l_name;
  section_of(object).for_each_name(DT_SONAME, [&](const char* name) { soname = name; });
  return soname;
}

Unloading::~Unloading() { --open_unloadings; }
bool Unloading::is_going_on() { return open_unloadings > 0; }

Unloading::Unloading() {
  ++open_unloadings;
  for (std::size_t index = pinned; index < needed.size() && needed[index]; pinned = ++index) {
    const auto open = reinterpret_cast<decltype(&dlopen)>(next_in_c_library("dlopen"));
    open(needed[index].load()->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

std::uint64_t unloads() {
  std::uint64_t count = 0;
  with_the_list_locked([&](const dl_phdr_info& list) { count = list.dlpi_subs; });
  return count;
}

}  // namespace mpiwhy::interposer::objects
