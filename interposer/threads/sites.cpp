#include "interposer/threads/sites.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "formats/journal/sonames.hpp"
#include "interposer/sampling/python.hpp"
#include "interposer/threads/functions.hpp"

namespace mpiwhy::interposer {
namespace {

constexpr std::size_t max_cached_paths = 4096;
constexpr std::size_t max_distinct_paths = 50'000;  // past this, a new site is its innermost caller alone

// Whether the code only passes an application's call on: a language binding, or the recorder itself.
bool is_go_between(const LoadedObject* object) {
  const std::string_view name = object ? std::string_view(object->soname) : "";
  if (journal::is_recorder(name)) return true;
  if (!name.starts_with("libmpi")) return false;
  for (const char* prefix : {"libmpi_mpifh", "libmpi_usempi", "libmpi_cxx", "libmpifort", "libmpichfort",
                             "libmpicxx", "libmpichcxx", "libmpi.", "libmpich."}) {
    if (name.starts_with(prefix)) return true;
  }
  return journal::is_cray_mpich(name);
}

// A Fortran MPI_Gatherv asks for the communicator's size, and an array section gets a datatype made for it.
bool is_bindings_own_call(std::string_view function, const auto& go_betweens) {
  constexpr std::string_view helpers[] = {
      "MPI_Comm_size",       "MPI_Comm_rank",           "MPI_Comm_remote_size",
      "MPI_Comm_test_inter", "MPI_Cartdim_get",         "MPI_Topo_test",
      "MPI_Type_commit",     "MPI_Type_free",           "MPI_Graph_neighbors_count",
      "MPI_Type_contiguous", "MPI_Type_create_hvector", "MPI_Dist_graph_neighbors_count",
      "MPI_Type_size",       "MPI_Type_get_envelope",   "MPI_Initialized"};
  if (std::ranges::find(helpers, function) == std::end(helpers)) return false;
  bool named = false;
  for (const auto [object, address] : go_betweens) {
    const char* symbol = object->symbols.name_at(address - 1);
    if (!symbol) continue;
    if (object->soname.find("cxx") != std::string::npos || strcasestr(symbol, function.substr(4).data()))
      return false;
    named = true;
  }
  return named;
}

}  // namespace

// All of a script's calls have the same callers in C. So they get no bucket, and each comes here.
std::uint32_t Sites::search(std::uint32_t function, Caller caller, Address frame) noexcept {
  script_ = python::fingerprint();
  if (const Path* path = cached(function, caller)) return make_latest(*path).site;
  const Ticks before = Clock::now();
  question_ = {function, caller, frame, not_the_applications};
  // A stack pointer that is never the same twice would have us walk on every call.
  if (walking_ticks_ > Clock::from_microseconds(80'000) + (before - created_at_) / 100) {
    if (is_full()) script_ = 0;
    const std::uint32_t* known = sites_alone_.find(root_of(function, {caller.return_address, 0}));
    return known ? *known : look_up_aside(false);
  }
  const std::uint32_t site = look_up_aside(true);
  const Ticks took = Clock::now() - before;
  walking_ticks_ += std::min(took, Clock::from_microseconds(200));  // any more was spent off the CPU
  ring_.header().slow_path_ticks += std::min(took, Clock::from_microseconds(200));
  return site;
}

// The writer thread is slower, but the thread can wait for it with its signals open. False if it is stuck.
template <class Task>
bool Sites::run_aside(const Task& task, bool needs_open_signals) {
  if (!needs_open_signals || !ring_.lend(task)) on_own_stack(task);
  if (!ring_.is_lent()) return true;
  on_stuck_ring_();
  return false;
}

std::uint32_t Sites::look_up_aside(bool walks) noexcept {
  const auto look_up = [this, walks] {
    const auto& [function, caller, frame, site] = question_;
    question_.site = walks ? walk(function, caller, frame) : site_alone(function, caller.return_address);
    return true;
  };
  const KeepErrno keep;
  // Python takes its signals on any thread.
  return run_aside(look_up, script_ == 0 && has_timer()) ? question_.site : not_the_applications;
}

// Asking takes three system calls, so one answer serves a quick succession of walks.
bool Sites::has_timer() {
  const Ticks now = Clock::now();
  if (now - asked_for_timer_at_ < Clock::from_microseconds(100)) return has_timer_;
  asked_for_timer_at_ = now;
  return has_timer_ = gets_timer_signals();
}

std::uint32_t Sites::site_alone(std::uint32_t function, Address return_address) {
  const std::uint64_t key = root_of(function, {return_address, 0});
  LoadedCode code(&ring_);
  const Return caller{code.before(return_address).object, return_address};
  const std::uint32_t site = site_of(function, {&caller, 1});
  return sites_alone_[key] = site;
}

void Sites::keep_shortcut(std::uint32_t site, QueryShortcut shortcut) {
  const Path* path = buckets_[bucket_of(shortcut.caller)];
  if (!path || path->site != site || !path->starts_at(path->function, shortcut.caller)) return;
  shortcut.links = path->links.data();
  shortcut.function = path->function;
  shortcuts_[place_of_shortcut(shortcut.caller)] = shortcut;
}

const Sites::Path& Sites::make_latest(const Path& path) {
  if (!path.in_script) buckets_[bucket_of(path.caller)] = &path;
  return path;
}

const Sites::Path* Sites::cached(std::uint32_t function, Caller caller) {
  nearest_ = nullptr;
  const auto with_key = [&](std::uint64_t key) {
    const auto* found = path_by_key_.find(key);
    return found ? *found : nullptr;
  };
  const Path* path = script_ == 0 ? buckets_[bucket_of(caller)] : nullptr;
  if (!path || !path->starts_at(function, caller)) path = with_key(root_of(function, caller));
  for (std::ptrdiff_t passed = -1; path && path->starts_at(function, caller);) {
    const StackWord* fork = first_difference(path->links.data());
    if (is_last(*fork)) return path;
    nearest_ = path;
    const std::ptrdiff_t depth = fork - path->links.data();
    if (depth <= std::exchange(passed, depth)) break;  // two keys are alike
    path = with_key(journal::mix(path->keys[depth], *reinterpret_cast<const Address*>(fork->slot)));
  }
  return nullptr;
}

void Sites::forget_paths() {
  buckets_.fill(nullptr);
  shortcuts_.fill({});
  nearest_ = nullptr;
  path_by_key_ = {};
  paths_.clear();
}

void Sites::forget_unloaded_code() noexcept {
  const auto forget = [this] {
    unloads_seen_ = LoadedCode::unloads();
    forget_paths();
    sites_alone_ = {};
    return true;
  };
  run_aside(forget, has_timer());
}

// Only forks need keys: both ways from where the path leaves the nearest one.
void Sites::cache(std::uint32_t function, Caller caller, std::uint32_t site,
                  std::span<const StackWord> links) {
  if (paths_.size() == max_cached_paths) forget_paths();
  Path& path = paths_.emplace_back();
  path.caller = caller;
  path.function = function;
  path.site = site;
  path.in_script = script_ != 0;
  *std::ranges::copy(links, path.links.begin()).out = last_link();
  path.keys[0] = root_of(function, caller);
  for (std::size_t depth = 0; depth < links.size(); ++depth)
    path.keys[depth + 1] = journal::mix(path.keys[depth], links[depth].value);
  std::size_t fork = 0;
  while (nearest_ && fork < links.size() && !is_last(nearest_->links[fork]) &&
         nearest_->keys[fork] == path.keys[fork])
    ++fork;
  if (nearest_) path_by_key_[nearest_->keys[fork]] = nearest_;
  path_by_key_[path.keys[fork]] = &path;
  make_latest(path);
}

std::uint32_t Sites::walk(std::uint32_t function, Caller caller, Address frame) {
  constexpr std::size_t most_links_of_a_frame = 4;
  LoadedCode code(&ring_);
  StackWalk stack(code, caller, frame);
  std::array<Return, max_depth + 1> returns{{{stack.object(), caller.return_address}}};
  std::size_t depth = 1;
  while (depth <= max_depth && stack.words_read().size() + most_links_of_a_frame <= max_links &&
         stack.go_up()) {
    returns[depth++] = {stack.object(), stack.caller().return_address};
    if (stack.object()->ends_call_paths) break;
  }
  const std::uint32_t site = site_of(function, std::span(returns).first(depth));
  cache(function, caller, site, stack.words_read());
  return site;
}

bool Sites::is_full() const { return site_by_hash_.size() >= max_distinct_paths || bytes_left_ <= 0; }

std::uint32_t Sites::site_of(std::uint32_t function, std::span<const Return> returns) {
  const bool full = is_full();
  if (full) script_ = 0;
  std::uint64_t hash = function + script_;
  for (const auto [object, address] : returns)
    hash = journal::mix(journal::mix(hash, reinterpret_cast<Address>(object)), address);
  if (const std::uint32_t* known = site_by_hash_.find(hash)) return *known;

  const auto own = std::ranges::find_if_not(returns, is_go_between, &Return::object);
  std::uint32_t site = not_the_applications;
  if (!is_bindings_own_call(functions[function].name, std::span(returns.begin(), own))) {
    if (full && returns.size() > 1)
      return site_of(function, {own == returns.end() ? returns.data() : &*own, 1});
    site = define(function, {own, returns.end()});
  }
  return site_by_hash_[hash] = site;
}

std::uint32_t Sites::define(std::uint32_t function, std::span<const Return> returns) {
  if (functions_.size() == journal::max_sites) return not_the_applications;
  functions_.reserve(std::bit_ceil(functions_.size() + 1));
  repeats_.resize(functions_.size() + 1);
  std::vector<journal::Frame> frames;
  frames.reserve(returns.size());
  for (const auto [object, address] : returns) {
    if (object) frames.push_back({module_id(*object), address - object->bias});
  }
  const journal::SiteDefinition definition{frames.size()};
  const std::uint64_t position = ring_.written();
  ring_.put_parts(journal::Kind::site, static_cast<std::uint64_t>(functions[function].role),
                  {bytes_of(&definition), bytes_of(frames.data(), frames.size()), functions[function].name});
  if (script_ != 0) {
    for (const Place& frame : python::script_frames())
      ring_.put_texts(journal::Kind::script_frame, frame.line, frame.caller, frame.file);
  }
  bytes_left_ -= static_cast<std::int64_t>((ring_.written() - position) * sizeof(journal::Word));
  functions_.push_back(function);
  return functions_.size() - 1;
}

std::uint64_t Sites::module_id(const LoadedObject& object) {
  if (const auto known = std::ranges::find(modules_, &object); known != modules_.end())
    return known - modules_.begin();
  struct stat status {};
  stat(object.path.c_str(), &status);
  const journal::ModuleDefinition definition{static_cast<std::uint64_t>(status.st_size), status.st_mtime};
  ring_.put_parts(journal::Kind::module, 0, {bytes_of(&definition), object.path});
  modules_.push_back(&object);
  return modules_.size() - 1;
}

}  // namespace mpiwhy::interposer
