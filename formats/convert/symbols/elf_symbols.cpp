#include "formats/convert/symbols/elf_symbols.hpp"

namespace mpiwhy::formats::convert {
namespace {

template <class Visit>
void for_each_section(Elf* elf, const Visit& visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
    if (GElf_Shdr header{}; gelf_getshdr(section, &header)) visit(section, header);
  }
}

std::string_view string_in(Elf* elf, std::size_t section, std::size_t offset) {
  const char* text = elf_strptr(elf, section, offset);
  return text ? text : "";
}

}  // namespace

void for_each_symbol(Elf* elf, const std::function<void(std::string_view, const GElf_Sym&)>& visit) {
  for_each_section(elf, [&](Elf_Scn* section, const GElf_Shdr& header) {
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) return;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index)
      visit(string_in(elf, header.sh_link, symbol.st_name), symbol);
  });
}

void for_each_slot(Elf* elf, const std::function<void(std::string_view, std::uint64_t)>& visit) {
  for_each_section(elf, [&](Elf_Scn* section, const GElf_Shdr& header) {
    GElf_Shdr table{};
    if (header.sh_type != SHT_RELA || !gelf_getshdr(elf_getscn(elf, header.sh_link), &table)) return;
    Elf_Data *slots = elf_getdata(section, nullptr),
             *symbols = elf_getdata(elf_getscn(elf, header.sh_link), nullptr);
    GElf_Rela slot{};
    GElf_Sym symbol{};
    for (int index = 0; gelf_getrela(slots, index, &slot) != nullptr; ++index) {
      const auto number = static_cast<int>(GELF_R_SYM(slot.r_info));
      if (number != 0 && gelf_getsym(symbols, number, &symbol))
        visit(string_in(elf, table.sh_link, symbol.st_name), slot.r_offset);
    }
  });
}

std::string_view section_named(Elf* elf, std::string_view name) {
  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  std::string_view contents;
  for_each_section(elf, [&](Elf_Scn* section, const GElf_Shdr& header) {
    const Elf_Data* data =
        string_in(elf, names, header.sh_name) == name ? elf_rawdata(section, nullptr) : nullptr;
    if (data && data->d_buf) contents = {static_cast<const char*>(data->d_buf), data->d_size};
  });
  return contents;
}

}  // namespace mpiwhy::formats::convert
