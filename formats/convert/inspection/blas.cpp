#include "formats/convert/inspection/blas.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <vector>

#include "formats/convert/symbols/elf_symbols.hpp"

namespace mpiwhy::formats::convert {
namespace {

bool is_routine_among(std::string_view symbol, std::string_view routines) {
  return symbol.find_first_of("sdcz") == 0 && symbol.ends_with('_') &&
         routines.find(' ' + std::string(symbol.substr(1, symbol.size() - 2)) + ' ') !=
             std::string_view::npos;
}

}  // namespace

bool is_tuned_blas(Elf* elf) {
  bool found = false;
  for_each_symbol(elf, [&](std::string_view name, const GElf_Sym& symbol) {
    for (const char* start : {"openblas_", "gotoblas", "bli_", "mkl_", "MKL_", "ATL_", "flexiblas_", "armpl"})
      found = found || (GELF_ST_BIND(symbol.st_info) != STB_WEAK && name.starts_with(start));
  });
  return found;
}

Waste reference_routine_named(std::string_view symbol, std::string_view file_name) {
  constexpr std::size_t longest_routine = 16;
  if (!symbol.ends_with('_') || symbol.size() > longest_routine) return Waste::none;
  if (is_routine_among(symbol, " gemm symm hemm syrk herk syr2k her2k trmm trsm "))
    return Waste::reference_matrices;
  const bool is_library = file_name.starts_with("libblas") || file_name.starts_with("librefblas") ||
                          file_name.starts_with("liblapack");
  const bool is_other = is_library ? symbol.find('_') + 1 == symbol.size()
                                   : is_routine_among(symbol, " gemv symv hemv trmv trsv ger gerc geru ");
  return is_other ? Waste::reference_other : Waste::none;
}

// Only for the usual sonames, which have integers of 32 bits as these libraries do.
std::string tuned_blas_for(const std::string& reference) {
  const std::filesystem::path file(reference);
  std::vector<const char*> names{"libopenblas.so.0", "libflexiblas.so.3"};
  if (file.filename().string().starts_with("libblas.so"))
    names.push_back("libblis.so.4");  // it has no LAPACK
  else if (!file.filename().string().starts_with("liblapack.so"))
    return "";
  const char* search_path = std::getenv("LD_LIBRARY_PATH");
  std::istringstream folders(std::string(search_path ? search_path : "") + ':' + file.parent_path().string() +
                             ":/usr/lib64:/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib");
  for (std::string folder; std::getline(folders, folder, ':');) {
    for (const char* name : names) {
      std::error_code unknown;
      // LD_PRELOAD has no way to quote a space.
      if (std::string path = folder + '/' + name; path.starts_with('/') && folder.size() > 1 &&
                                                  path.find(' ') == std::string::npos &&
                                                  std::filesystem::is_regular_file(path, unknown))
        return path;
    }
  }
  return "";
}

}  // namespace mpiwhy::formats::convert
