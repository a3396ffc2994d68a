#include "formats/convert/symbols/source_lines.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>

namespace mpiwhy::formats::convert {
namespace {

using Ranges = std::vector<SourceLines::Range>;

// Clang leaves out the index of addresses, and then every unit has to be asked.
Dwarf_Die* unit_around(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit && dwarf_haspc(unit, address - bias) > 0) return unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias));) {
    if (dwarf_haspc(unit, address - bias) > 0) break;
  }
  return unit;
}

// A lambda, a contained procedure or a parallel region is described inside its function, but lies outside.
Ranges functions_in(Dwarf_Die* unit) {
  Ranges ranges;
  for (std::vector<Dwarf_Die> parents{*unit}; !parents.empty();) {
    Dwarf_Die child = parents.back();
    parents.pop_back();
    for (int last = dwarf_child(&child, &child); last == 0; last = dwarf_siblingof(&child, &child)) {
      const int tag = dwarf_tag(&child);
      if (tag != DW_TAG_inlined_subroutine && dwarf_haschildren(&child) > 0) parents.push_back(child);
      Dwarf_Addr base = 0, begin = 0, end = 0;
      for (std::ptrdiff_t next = 0;
           tag == DW_TAG_subprogram && (next = dwarf_ranges(&child, next, &base, &begin, &end)) > 0;)
        ranges.push_back({begin, end, dwarf_dieoffset(&child)});
    }
  }
  std::ranges::sort(ranges, {}, &SourceLines::Range::begin);
  return ranges;
}

std::string text_of(const char* text) { return text ? text : ""; }

Scope scope_of(Dwarf_Die* function) {
  Dwarf_Attribute attribute;
  int line = 0;
  dwarf_decl_line(function, &line);
  return {.name = text_of(dwarf_diename(function)),
          .linkage_name =
              text_of(dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute))),
          .declared = {text_of(dwarf_decl_file(function)), static_cast<std::uint32_t>(line)},
          .is_inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine};
}

SourceLine call_of(Dwarf_Die* inlined, Dwarf_Die* unit) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0, line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(unit, &files, nullptr) != 0)
    return {};
  return {text_of(dwarf_filesrc(files, file, nullptr, nullptr)), static_cast<std::uint32_t>(line)};
}

SourceLine line_at(Dwarf_Die* unit, Dwarf_Addr address) {
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  int line = 0;
  dwarf_lineno(row, &line);
  return {text_of(dwarf_linesrc(row, nullptr, nullptr)), static_cast<std::uint32_t>(line)};
}

// Moves to the block or inlined function in `scope` that holds the address.
bool go_inwards(Dwarf_Die& scope, Dwarf_Addr address) {
  Dwarf_Die child;
  for (int last = dwarf_child(&scope, &child); last == 0; last = dwarf_siblingof(&child, &child)) {
    if (dwarf_haspc(&child, address) <= 0) continue;
    scope = child;
    return true;
  }
  return false;
}

}  // namespace

std::vector<Scope> SourceLines::scopes_at(std::uint64_t address) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = module_ ? unit_around(module_, address, bias) : nullptr;
  if (!unit) return {};
  address -= bias;
  const auto [entry, is_new] = functions_.try_emplace(dwarf_dieoffset(unit));
  if (is_new) entry->second = functions_in(unit);
  const auto after = std::ranges::upper_bound(entry->second, address, {}, &Range::begin);
  Dwarf_Die scope;
  if (after == entry->second.begin() || address >= after[-1].end ||
      !dwarf_offdie(dwarf_cu_getdwarf(unit->cu), after[-1].entry, &scope))
    return {{.at = line_at(unit, address)}};
  std::vector<Scope> scopes{scope_of(&scope)};
  while (go_inwards(scope, address)) {
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
    scopes.back().at = call_of(&scope, unit);
    scopes.push_back(scope_of(&scope));
  }
  scopes.back().at = line_at(unit, address);
  std::ranges::reverse(scopes);
  return scopes;
}

}  // namespace mpiwhy::formats::convert
