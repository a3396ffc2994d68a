#include "formats/convert/symbols/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace mpiwhy::formats::convert {
namespace {

constexpr Dwfl_Callbacks usual_search = {.find_elf = dwfl_build_id_find_elf,
                                         .find_debuginfo = dwfl_standard_find_debuginfo,
                                         .section_address = dwfl_offline_section_address};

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

// Clang leaves out the index of addresses, and then every unit has to be asked.
Dwarf_Die* unit_around(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit && dwarf_haspc(unit, address - bias) > 0) return unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias));) {
    if (dwarf_haspc(unit, address - bias) > 0) break;
  }
  return unit;
}

int note_declaration(Dwarf_Die* function, void* data) {
  auto& [address, place] = *static_cast<std::pair<Dwarf_Addr, Place*>*>(data);
  if (dwarf_haspc(function, address) <= 0) return DWARF_CB_OK;
  const char* file = dwarf_decl_file(function);
  if (int line = 0; file && dwarf_decl_line(function, &line) == 0)
    *place = {place->caller, file, static_cast<std::uint32_t>(line), place->library};
  return DWARF_CB_ABORT;
}

// The innermost function, inlined or not, so that it agrees with the line.
std::string function_around(Dwarf_Die* unit, Dwarf_Addr address, const std::string& symbol) {
  Dwarf_Die* found = nullptr;
  const int count = dwarf_getscopes(unit, address, &found);
  const Malloced<Dwarf_Die> scopes(found, &std::free);
  for (int index = 0; index < count; ++index) {
    Dwarf_Die* scope = found + index;
    if (dwarf_tag(scope) != DW_TAG_subprogram && dwarf_tag(scope) != DW_TAG_inlined_subroutine) continue;
    Dwarf_Attribute attribute;
    const char* linkage = dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
    if (linkage && std::string_view(linkage).starts_with("_Z")) return readable(linkage);
    // Static functions and lambdas have no linkage name, but their symbol says more than "operator()".
    if (dwarf_tag(scope) == DW_TAG_subprogram && symbol.starts_with("_Z")) return readable(symbol);
    const char* name = dwarf_diename(scope);
    return name ? name : "";
  }
  return {};
}

}  // namespace

ModuleFile::ModuleFile(const journal::Module& module) : session_(dwfl_begin(&usual_search), &dwfl_end) {
  unsetenv("DEBUGINFOD_URLS");  // or the search for debug files would go on over the network
  struct stat status {};
  if (!session_ || stat(module.path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      static_cast<std::uint64_t>(status.st_size) != module.file.file_bytes ||
      status.st_mtime != module.file.modified_s)
    return;
  module_ = dwfl_report_elf(session_.get(), module.path.c_str(), module.path.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

Elf* ModuleFile::elf() const {
  Dwarf_Addr bias = 0;
  return dwfl_module_getelf(module_, &bias);
}

std::string build_id_of(const journal::Module& module) {
  const ModuleFile file(module);
  const unsigned char* bytes = nullptr;
  GElf_Addr address = 0;
  const int count = file.elf() ? dwfl_module_build_id(file.module(), &bytes, &address) : 0;
  std::string digits;
  for (int index = 0; index < count; ++index)
    digits += {"0123456789abcdef"[bytes[index] / 16], "0123456789abcdef"[bytes[index] % 16]};
  return digits;
}

Symbols::Symbols(const journal::Module& module) : path_(module.path), file_(module), module_(file_.module()) {
  if (module_) index_functions();
}

// dwfl_module_addrinfo reads the whole symbol table for each address.
void Symbols::index_functions() {
  for (int index = dwfl_module_getsymtab(module_) - 1; index > 0; --index) {
    GElf_Sym symbol{};
    GElf_Addr begin = 0;
    const char* name = dwfl_module_getsym_info(module_, index, &symbol, &begin, nullptr, nullptr, nullptr);
    const int type = GELF_ST_TYPE(symbol.st_info);
    const int binding = GELF_ST_BIND(symbol.st_info);
    if (name && symbol.st_size > 0 && symbol.st_shndx != SHN_UNDEF && type != STT_OBJECT && type != STT_TLS)
      functions_.push_back({begin, begin + symbol.st_size, preference_for(name, binding), name});
  }
  std::ranges::stable_sort(functions_, {},
                           [](const Function& one) { return std::pair(one.begin, one.preference); });
}

std::string Symbols::symbol_around(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::begin);
  return after != functions_.begin() && address < after[-1].end ? after[-1].name : "";
}

std::string Symbols::offset_text(std::uint64_t address) const {
  char digits[16];
  return path_.substr(path_.rfind('/') + 1) + "+0x" +
         std::string(digits, std::to_chars(digits, digits + 16, address, 16).ptr);
}

// The line is where it begins. The C library's would need megabytes of debug information unpacked, for each
// job.
Place Symbols::place_of_function(std::uint64_t start) const {
  const std::string symbol = symbol_around(start);
  Place place{.caller = symbol.empty() ? offset_text(start) : readable(symbol), .library = path_};
  const bool is_glibcs = journal::ends_call_paths(path_) || path_.find("/libm.so") != std::string::npos ||
                         path_.find("/ld-") != std::string::npos;
  const auto after = std::ranges::upper_bound(functions_, start, {}, &Function::begin);
  if (!symbol.empty()) start = after[-1].begin;
  Dwarf_Addr bias = 0;
  if (Dwarf_Die* unit = module_ && !is_glibcs ? unit_around(module_, start, bias) : nullptr) {
    std::pair<Dwarf_Addr, Place*> wanted{start - bias, &place};
    dwarf_getfuncs(unit, note_declaration, &wanted, 0);
  }
  return place;
}

Place Symbols::place_of_call(std::uint64_t return_offset) const {
  const Dwarf_Addr address = return_offset - 1;  // inside the call instruction
  Place place{.file = offset_text(address), .library = path_};
  const std::string symbol = symbol_around(address);
  Dwarf_Addr bias = 0;
  if (Dwarf_Die* unit = module_ ? unit_around(module_, address, bias) : nullptr) {
    place.caller = function_around(unit, address - bias, symbol);
    Dwarf_Line* row = dwarf_getsrc_die(unit, address - bias);
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    if (int line = 0; file && dwarf_lineno(row, &line) == 0 && line > 0)
      place = {place.caller, file, static_cast<std::uint32_t>(line), path_};
  }
  if (place.caller.empty()) place.caller = symbol.empty() ? place.file : readable(symbol);
  return place;
}

}  // namespace mpiwhy::formats::convert
