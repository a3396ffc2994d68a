#include "formats/convert/symbols/symbols.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace mpiwhy::formats::convert {
namespace {

// Compilers name their specialised copies "solve.constprop.0".
std::string readable(const std::string& symbol) {
  std::string name = symbol.substr(0, symbol.find_first_of(".@", 1));
  if (!name.starts_with("_Z")) return name;
  const Malloced<char> demangled(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return demangled ? demangled.get() : name;
}

// The C library's "open" is also "__open" and "__libc_open".
int preference_for(const char* name, int binding) {
  return (binding == STB_GLOBAL ? 2 : binding == STB_WEAK) - 3 * static_cast<int>(std::strspn(name, "_"));
}

std::string name_of(const Scope& scope, const std::string& symbol) {
  if (scope.linkage_name.starts_with("_Z")) return readable(scope.linkage_name);
  // Static functions and lambdas have no linkage name, but their symbol says more than "operator()".
  if (!scope.is_inlined && symbol.starts_with("_Z")) return readable(symbol);
  return scope.name.find('<') == std::string::npos ? readable(scope.name) : scope.name;
}

}  // namespace

Symbols::Symbols(const journal::Module& module)
    : file_(module), lines_(file_.is_glibcs() ? nullptr : file_.module()) {
  if (file_.module()) index_functions();
}

// dwfl_module_addrinfo reads the whole symbol table for each address.
void Symbols::index_functions() {
  bool is_pythons = false;
  for (int index = dwfl_module_getsymtab(file_.module()) - 1; index > 0; --index) {
    GElf_Sym symbol{};
    GElf_Addr begin = 0;
    const char* name =
        dwfl_module_getsym_info(file_.module(), index, &symbol, &begin, nullptr, nullptr, nullptr);
    if (!name) continue;
    const int type = GELF_ST_TYPE(symbol.st_info);
    const int binding = GELF_ST_BIND(symbol.st_info);
    const std::string_view text = name;
    is_pythons = is_pythons || text.starts_with("PyInit_");
    is_fortran_ = is_fortran_ || text.starts_with("_gfortran_") || text == "MAIN__";
    if (type == STT_GNU_IFUNC && name[0] != '_' && file_.is_glibcs())
      add_chosen_variant(file_, readable(name).c_str(), hidden_);
    if (symbol.st_size > 0 && symbol.st_shndx != SHN_UNDEF && type != STT_OBJECT && type != STT_TLS)
      functions_.push_back({begin, begin + symbol.st_size, preference_for(name, binding), name});
  }
  std::ranges::stable_sort(functions_, {},
                           [](const Function& one) { return std::pair(one.begin, one.preference); });
  if (is_pythons) hidden_ = python_methods_in(file_);
}

std::string Symbols::symbol_around(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::begin);
  return after != functions_.begin() && address < after[-1].end ? after[-1].name : "";
}

std::string Symbols::offset_text(std::uint64_t address) const {
  char digits[16];
  return file_.path().substr(file_.path().rfind('/') + 1) + "+0x" +
         std::string(digits, std::to_chars(digits, digits + 16, address, 16).ptr);
}

// Fortran compilers end a procedure's name with an underscore.
std::string Symbols::name_at(std::uint64_t address) const {
  std::string name = readable(symbol_around(address));
  if (name.empty()) return offset_text(address);
  if (is_fortran_ && name.size() > 1 && name.ends_with('_') && !name.ends_with("__")) name.pop_back();
  return name;
}

Place Symbols::place_of_function(std::uint64_t start) const {
  const auto hidden = hidden_.find(start);
  return {.caller = hidden == hidden_.end() ? name_at(start) : hidden->second, .library = file_.path()};
}

std::vector<NamedFrame> Symbols::frames_of_call(std::uint64_t return_offset) {
  const std::uint64_t address = return_offset - 1;  // inside the call instruction
  std::vector<Scope> scopes = lines_.scopes_at(address);
  if (scopes.empty()) scopes.emplace_back();
  std::vector<NamedFrame> frames;
  for (const Scope& scope : scopes) {
    const std::string name = name_of(scope, symbol_around(address));
    const SourceLine at = scope.at.line > 0 ? scope.at : SourceLine{offset_text(address)};
    frames.push_back({{name.empty() ? name_at(address) : name, at.file, at.line, file_.path()},
                      scope.declared,
                      scope.is_inlined});
  }
  return frames;
}

}  // namespace mpiwhy::formats::convert
