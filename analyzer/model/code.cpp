#include "analyzer/model/code.hpp"

#include <algorithm>
#include <array>
#include <tuple>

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

// How the libraries' file names begin.
constexpr std::array<std::pair<CodeKind, std::string_view>, 9> libraries = {{
    {CodeKind::mpi,
     "libmpi. libmpich libmpifort libmpicxx libmpiwhy libmpi_mpifh libmpi_usempi libmpi_cxx libmpi_abi "
     "libmpi_gnu libmpi_cray libmpi_intel libmpi_nvidia libopen-pal libopen-rte libpmi mca_ libmca_ "
     "libucp. libucs. libuct libucm. libfabric libpsm backend-libmpi"},
    {CodeKind::system,
     "libc. libc- libm. libm- libmvec libpthread libdl. libdl- librt. librt- ld- libstdc++ libc++ libgcc_s "
     "libgfortran libquadmath libifcore libimf libsvml libintlc [vdso]"},
    {CodeKind::kernel, "[kernel]"},
    {CodeKind::blas,
     "libblas libcblas libopenblas libscipy_openblas liblapack libflexiblas libblis libflame libatlas libmkl "
     "libarmpl libsci_ libessl"},
    {CodeKind::fft, "libfftw"},
    {CodeKind::allocator, "libtcmalloc libjemalloc libtbbmalloc libmimalloc"},
    {CodeKind::openmp, "libgomp libomp. libiomp libnvomp"},
    {CodeKind::interpreter, "python libpython libR. libjulia libperl"},
    {CodeKind::gpu, "libcuda libamdhip libhsa-runtime libze_"},
}};

constexpr std::size_t routine_letters = 5;

// "zgemm_", or a part of it such as "zgemm_kernel_n".
bool is_blas_routine(std::string_view name) {
  return name.find_first_of("sdcz") == 0 &&
         starts_with_any(name.substr(1), "gemm gemv symm hemm syrk herk trsm trmm") &&
         (name.size() == routine_letters || name[routine_letters] == '_');
}

// For a library that was linked into the program.
bool is_blas_name(std::string_view name) {
  return starts_with_any(name, "mkl_blas_ mkl_lapack_ cblas_") || is_blas_routine(name);
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_support(CodeKind kind) { return kind == CodeKind::system || kind == CodeKind::kernel; }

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
  explicit Charger(const CallPaths& paths) : paths_(paths) {
    for (const Place& place : paths.places) {
      kinds_.push_back(kind_of(place));
      purposes_.push_back(is_support(kinds_.back()) ? purpose_of(place.caller) : Purpose{});
    }
  }

  Charge charge(std::uint32_t path) const {
    const std::vector<std::uint32_t> frames = paths_.places_on(path);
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
      result.place = *frame;
    }
    if (converts_text) result.kind = CodeKind::io;
    if (yields && result.kind == CodeKind::blas) result.kind = CodeKind::openmp;
    return result;
  }

 private:
  bool is_same_library(std::uint32_t a, std::uint32_t b) const {
    return kinds_[a] == kinds_[b] && paths_.places[a].library == paths_.places[b].library;
  }

  const CallPaths& paths_;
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

CodeKind kind_of(const Place& place) {
  for (const auto& [kind, beginnings] : libraries) {
    if (starts_with_any(file_name(place.library), beginnings)) return kind;
  }
  if (is_blas_name(place.caller)) return CodeKind::blas;
  if (starts_with_any(place.caller, "fftw_ fftwf_")) return CodeKind::fft;
  return starts_with_any(place.caller, "gomp_ GOMP_ __kmp") ? CodeKind::openmp : CodeKind::application;
}

std::vector<Charge> charges_of(const CallPaths& paths) {
  const Charger charger(paths);
  std::vector<Charge> charges;
  charges.reserve(paths.steps.size());
  for (std::uint32_t path = 0; path < paths.steps.size(); ++path) charges.push_back(charger.charge(path));
  return charges;
}

std::uint32_t entry_to_library(const CallPaths& paths, std::uint32_t path) {
  const std::vector<std::uint32_t> frames = paths.places_on(path);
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

std::string without_parameters(std::string name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(anonymous)) != std::string::npos;)
    name.erase(at, anonymous.size());
  // A template's name comes with its return type, and its arguments may hold anything.
  std::size_t begin = 0, end = 0;
  for (int depth = 0; end < name.size() && (end == 0 || depth > 0 || name[end] != '('); ++end) {
    if (name.compare(end, 8, "operator") == 0) return name.substr(begin, name.find('(', end + 9) - begin);
    depth += name[end] == '<' ? 1 : name[end] == '>' ? -1 : 0;
    if (depth == 0 && name[end] == ' ' && name.find(">(", end) != std::string::npos) begin = end + 1;
  }
  name = name.substr(begin, end - begin);
  return name.ends_with("{lambda") ? name + '}' : name;
}

}  // namespace mpiwhy
