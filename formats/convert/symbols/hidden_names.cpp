#include "formats/convert/symbols/hidden_names.hpp"

#include <dlfcn.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace mpiwhy::formats::convert {
namespace {

// A file's sections as they are once it is loaded at address 0.
class Image {
 public:
  explicit Image(Elf* elf) {
    std::vector<GElf_Rela> relocations;
    for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf, next));) {
      GElf_Shdr header{};
      Elf_Data* data = gelf_getshdr(next, &header) && (header.sh_flags & SHF_ALLOC) != 0
                           ? elf_getdata(next, nullptr)
                           : nullptr;
      if (!data || !data->d_buf) continue;
      GElf_Rela one{};
      for (int i = 0; header.sh_type == SHT_RELA && gelf_getrela(data, i, &one); ++i) {
        if (GELF_R_SYM(one.r_info) == 0) relocations.push_back(one);
      }
      if (header.sh_type == SHT_PROGBITS)
        sections_.push_back(
            {header.sh_addr, header.sh_flags, {static_cast<const char*>(data->d_buf), data->d_size}});
    }
    for (const Section& section : sections_) {
      if ((section.flags & SHF_WRITE) != 0) writable.push_back(relocated(section, relocations));
    }
  }

  bool is_code(std::uint64_t address) const {
    const Section* section = section_at(address);
    return section && (section->flags & SHF_EXECINSTR) != 0;
  }

  // Empty for anything else.
  std::string_view identifier_at(std::uint64_t address) const {
    constexpr std::size_t longest = 80;
    const Section* section = section_at(address);
    const std::string_view text = section ? section->bytes.substr(address - section->address, longest) : "";
    const std::string_view::const_iterator end =
        std::ranges::find_if_not(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    return end != text.end() && *end == '\0' ? std::string_view(text.begin(), end) : "";
  }

  std::vector<std::vector<std::uint64_t>> writable;  // the words of each such section

 private:
  struct Section {
    std::uint64_t address, flags;
    std::string_view bytes;
  };

  static std::vector<std::uint64_t> relocated(const Section& section,
                                              std::span<const GElf_Rela> relocations) {
    std::vector<std::uint64_t> words(section.bytes.size() / sizeof(std::uint64_t));
    section.bytes.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof words[0]);
    for (const GElf_Rela& one : relocations) {
      if (const std::uint64_t index = (one.r_offset - section.address) / sizeof words[0];
          index < words.size())
        words[index] = one.r_addend;
    }
    return words;
  }

  const Section* section_at(std::uint64_t address) const {
    const auto found = std::ranges::find_if(
        sections_, [&](const Section& section) { return address - section.address < section.bytes.size(); });
    return found == sections_.end() ? nullptr : &*found;
  }

  std::vector<Section> sections_;
};

}  // namespace

// A PyMethodDef is a name, a function, the flags of its way of calling, and its documentation.
HiddenNames python_methods_in(const ModuleFile& file) {
  constexpr std::uint64_t ways_of_calling = 0x8d, all_flags = 0x2ff;
  const Image image(file.elf());
  HiddenNames names;
  for (const std::vector<std::uint64_t>& words : image.writable) {
    for (std::size_t i = 0; i + 2 < words.size(); ++i) {
      const std::uint64_t function = words[i + 1], flags = words[i + 2];
      if ((flags & ways_of_calling) == 0 || (flags & ~all_flags) != 0 || !image.is_code(function)) continue;
      if (const std::string_view name = image.identifier_at(words[i]); !name.empty())
        names.emplace(function, name);
    }
  }
  return names;
}

void add_chosen_variant(const ModuleFile& file, const char* function, HiddenNames& names) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(file.path().c_str(), RTLD_LAZY | RTLD_NOLOAD),
                                                      &dlclose);
  const auto* variant = static_cast<const char*>(library ? dlsym(library.get(), function) : nullptr);
  Dl_info found{};
  if (!variant || dladdr(variant, &found) == 0 || found.dli_fname[0] != '/') return;  // it may be the vDSO's
  // Of one variant's names, such as memmove and memcpy, the shortest is the best known.
  std::string& name = names[variant - static_cast<const char*>(found.dli_fbase)];
  if (name.empty() || std::strlen(function) < name.size()) name = function;
}

}  // namespace mpiwhy::formats::convert
