#include "analyzer/model/code.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "formats/archive/names.hpp"

namespace mpiwhy {
namespace {

// `words` are parted by single spaces.
template <typename Test>
bool any_word(std::string_view words, const Test& test) {
  for (std::size_t end = 0; end != std::string_view::npos; words.remove_prefix(end + 1)) {
    end = words.find(' ');
    if (test(words.substr(0, end))) return true;
  }
  return false;
}
bool starts_with_any(std::string_view text, std::string_view words) {
  return any_word(words, [&](std::string_view word) { return text.starts_with(word); });
}
bool contains_any(std::string_view text, std::string_view words) {
  return any_word(words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

constexpr std::size_t routine_letters = 5;

// "zgemm_", or a part of it such as "zgemm_kernel_n".
bool is_blas_routine(std::string_view name) {
  return name.find_first_of("sdcz") == 0 &&
         starts_with_any(name.substr(1), "gemm gemv symm hemm syrk herk trsm trmm") &&
         (name.size() == routine_letters || name[routine_letters] == '_');
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// What a frame in the system's libraries is for.
struct Purpose {
  bool allocates = false, converts_text = false, maps_memory = false, yields = false, moves_data = false;
};
Purpose purpose_of(std::string_view name) {
  return {
      contains_any(name, "malloc calloc realloc memalign aligned_alloc _int_free libc_free cfree") ||
          name == "free" || name.starts_with("operator new") || name.starts_with("operator delete"),
      contains_any(name,
                   "printf scanf strtod fwrite fread fputs fgets _gfortran_st_ _gfortran_transfer_ ostream "
                   "istream num_put num_get for_write_ for_read_"),
      contains_any(name, "mmap munmap mremap madvise brk"), contains_any(name, "sched_yield"),
      contains_any(name, "read write sendfile copy_file_range") &&
          !contains_any(name, "thread readdir readlink")};
}

class Charger {
 public:
  Charger(const CallPaths& paths, std::span<const KnownFrame> known) : paths_(paths), known_(known) {
    for (const Place& place : paths.places) {
      kinds_.push_back(known[kinds_.size()].kind);
      purposes_.push_back(is_support(kinds_.back()) ? purpose_of(place.caller) : Purpose{});
    }
  }

  Charge charge(std::uint32_t path) const {
    Charge result = charge_for(paths_.functions_on(path));
    const std::vector<std::uint32_t> frames = paths_.places_on(path);
    result.has_caller = std::ranges::any_of(frames, [&](std::uint32_t place) {
      return known_[place].library.empty() && !paths_.places[place].is_nameless();
    });
    for (const std::uint32_t place : frames) {
      result.in_gpu_runtime = result.in_gpu_runtime || (kinds_[place] == CodeKind::gpu && !result.in_mpi);
      result.copies_memory = result.copies_memory || known_[place].activity == Activity::copying;
    }
    if (const auto doing = activity_in(frames, paths_, known_)) {
      result.activity = doing->first;
      if (doing->first == Activity::finding_gpus) result.in_gpu_runtime = false;
      // A program that makes the system call itself is mostly opening many files, not one many times.
      const std::string& function = paths_.places[doing->second].caller;
      const bool is_system_call =
          is_support(kinds_[doing->second]) &&
          starts_with_any(function.substr(std::min(function.find_first_not_of('_'), function.size())),
                          "open close creat libc_ GI_");
      result.flushes =
          doing->first == Activity::syncing || (doing->first == Activity::opening && !is_system_call);
    }
    return result;
  }

 private:
  Charge charge_for(const std::vector<std::uint32_t>& frames) const {
    if (frames.empty()) return {};
    const auto has = [&](CodeKind kind) {
      return std::ranges::any_of(frames, [&](std::uint32_t place) { return kinds_[place] == kind; });
    };
    Charge result{frames[0], kinds_[frames[0]], has(CodeKind::mpi), has(CodeKind::openmp)};
    bool converts_text = false, yields = false;
    auto frame = frames.begin();
    for (; frame != frames.end() && is_support(kinds_[*frame]); ++frame) {
      const Purpose& purpose = purposes_[*frame];
      converts_text = converts_text || purpose.converts_text;
      yields = yields || purpose.yields;
      result.maps_memory = result.maps_memory || purpose.maps_memory;
      result.moves_data = result.moves_data || purpose.moves_data;
      if (purpose.allocates) std::tie(result.place, result.kind) = std::pair(*frame, CodeKind::allocator);
    }
    if (result.kind == CodeKind::allocator && is_support(kinds_[frames[0]]) && !converts_text) return result;
    if (frame != frames.end()) {
      result.kind = kinds_[*frame];
      if (result.kind != CodeKind::application && result.kind != CodeKind::interpreter) {
        while (frame + 1 != frames.end() && is_same_library(frame[0], frame[1])) ++frame;
      }
      const auto script = std::find_if(frame, frames.end(), [&](std::uint32_t place) {
        return kinds_[place] != CodeKind::interpreter || is_script(place);
      });
      result.place = script != frames.end() && is_script(*script) ? *script : *frame;
    }
    if (converts_text) result.kind = CodeKind::io;
    if (yields && result.kind == CodeKind::blas) result.kind = CodeKind::openmp;
    return result;
  }

  bool is_script(std::uint32_t place) const {
    return paths_.places[place].library == formats::archive::script_library;
  }
  bool is_same_library(std::uint32_t a, std::uint32_t b) const {
    return kinds_[a] == kinds_[b] && paths_.places[a].library == paths_.places[b].library;
  }

  const CallPaths& paths_;
  std::span<const KnownFrame> known_;
  std::vector<CodeKind> kinds_;
  std::vector<Purpose> purposes_;
};

}  // namespace

CodeKindWords words_of(CodeKind kind) {
  constexpr std::array<CodeKindWords, 12> words = {{
      {"application", "the application"},
      {"blas", "BLAS and LAPACK"},
      {"fft", "Fourier transforms"},
      {"allocator", "the memory allocator"},
      {"io", "text input and output"},
      {"openmp", "idle threads that spin"},
      {"interpreter", "the interpreter"},
      {"gpu", "the GPU's driver"},
      {"system", "system libraries"},
      {"kernel", "the kernel"},
      {"child", "child processes"},
      {"mpi", "MPI"},
  }};
  return words.at(static_cast<std::size_t>(kind));
}

CodeKind kind_of(const Place& place) { return known_frame(place).kind; }

std::vector<KnownFrame> known_frames_of(const CallPaths& paths) {
  // A function has a place for each of its lines, and is looked up for the first.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::size_t> functions;
  std::vector<std::size_t> first;
  for (const Place& place : paths.places)
    first.push_back(
        functions.try_emplace({place.caller, place.file, place.library}, first.size()).first->second);
  std::vector<KnownFrame> known(first.size());
  tbb::parallel_for(std::size_t{}, known.size(), [&](std::size_t place) {
    if (first[place] == place) known[place] = known_frame(paths.places[place]);
  });
  for (std::size_t place = 0; place < known.size(); ++place) known[place] = known[first[place]];
  return known;
}

std::vector<Charge> charges_of(const CallPaths& paths, std::span<const KnownFrame> known) {
  const Charger charger(paths, known);
  std::vector<Charge> charges(paths.steps.size());
  tbb::parallel_for(std::size_t{}, charges.size(),
                    [&](std::size_t path) { charges[path] = charger.charge(path); });
  return charges;
}

std::optional<std::pair<Activity, std::uint32_t>> activity_in(std::span<const std::uint32_t> frames,
                                                              const CallPaths& paths,
                                                              std::span<const KnownFrame> known) {
  std::optional<std::pair<Activity, std::uint32_t>> found;
  bool only_interpreter = true, copies = false;
  std::uint32_t gpu_entry = 0;
  for (const std::uint32_t place : frames) {
    const KnownFrame& frame = known[place];
    if (frame.is_own()) break;
    if (frame.kind == CodeKind::gpu) gpu_entry = place;
    only_interpreter = only_interpreter && (frame.kind == CodeKind::interpreter || is_support(frame.kind));
    const std::optional<Activity> own = frame.grows && copies ? Activity::allocating : frame.activity;
    copies = copies || frame.activity == Activity::copying;
    if (!own || (own == Activity::interpreting && !only_interpreter)) continue;
    if (!found || *own < found->first ||
        (*own == found->first && !paths.places[place].is_nameless() && own != Activity::interpreting))
      found = {*own, place};
  }
  // A call through a pointer leaves no name, but a runtime sleeps only for its device.
  if (gpu_entry != 0 && paths.places[gpu_entry].is_nameless() && found &&
      (found->first == Activity::awaiting_threads || found->first == Activity::sleeping))
    return std::pair(Activity::awaiting_gpu, gpu_entry);
  return found;
}

std::uint32_t entry_to_library(const CallPaths& paths, std::uint32_t path) {
  const std::vector<std::uint32_t> frames = paths.functions_on(path);
  auto frame = std::ranges::find_if_not(
      frames, [&](std::uint32_t place) { return is_support(kind_of(paths.places[place])); });
  if (frame == frames.end()) return frames.empty() ? 0 : frames.back();
  while (frame + 1 != frames.end() && paths.places[frame[1]].library == paths.places[frame[0]].library)
    ++frame;
  return *frame;
}

CodeShare share_of(const Place& place, CodeKind kind, double seconds) {
  if (kind == CodeKind::child)
    return {place.file.empty() ? "[child processes]" : place.file, "[child process]", kind, seconds};
  // Kernels in assembly language hide their callers, the entry point among them.
  const bool is_routine = kind == CodeKind::blas && is_blas_routine(place.caller);
  return {is_routine ? place.caller.substr(0, routine_letters) + '_' : without_parameters(place.caller),
          std::string(file_name(place.library)), kind, seconds};
}

}  // namespace mpiwhy
