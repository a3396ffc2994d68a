#include "formats/convert/symbols/module_file.hpp"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "formats/convert/symbols/elf_symbols.hpp"

namespace mpiwhy::formats::convert {
namespace {

constexpr Dwfl_Callbacks usual_search = {.find_elf = dwfl_build_id_find_elf,
                                         .find_debuginfo = dwfl_standard_find_debuginfo,
                                         .section_address = dwfl_offline_section_address};

}  // namespace

ModuleFile::ModuleFile(const journal::Module& module)
    : path_(module.path), session_(dwfl_begin(&usual_search), &dwfl_end) {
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

std::span<const std::uint8_t> ModuleFile::bytes_at(std::uint64_t address, std::uint64_t count) const {
  Elf* file = module_ ? elf() : nullptr;
  std::size_t size = 0;
  const auto* image = reinterpret_cast<const std::uint8_t*>(elf_rawfile(file, &size));
  GElf_Phdr segment{};
  for (int index = 0; image && gelf_getphdr(file, index, &segment) != nullptr; ++index) {
    const std::uint64_t inside = address - segment.p_vaddr, offset = segment.p_offset + inside;
    if (segment.p_type == PT_LOAD && inside < segment.p_filesz && offset < size)
      return {image + offset, std::min({count, segment.p_filesz - inside, size - offset})};
  }
  return {};
}

bool ModuleFile::is_glibcs() const {
  return journal::ends_call_paths(path_) || path_.find("/libm.so") != std::string::npos ||
         path_.find("/ld-") != std::string::npos;
}

bool ModuleFile::has_lines() const {
  if (!elf() || is_glibcs()) return false;
  if (!section_named(elf(), ".debug_line").empty() || !section_named(elf(), ".zdebug_line").empty())
    return true;
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(elf(), &checksum);
  char* found = nullptr;
  const int descriptor =
      dwfl_standard_find_debuginfo(module_, nullptr, path_.c_str(), 0, path_.c_str(), link, checksum, &found);
  const Malloced<char> name(found, &std::free);
  return descriptor >= 0 && close(descriptor) == 0;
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

}  // namespace mpiwhy::formats::convert
