#pragma once

// The symbols of a loaded object, read from its own memory. dlsym and dladdr would take the loader's lock,
// which a plug-in's constructor may hold while it waits for us, and would clear dlerror's message.

#include <link.h>

#include <cstdint>
#include <cstring>

namespace mpiwhy::interposer {

class DynamicSection {
 public:
  DynamicSection(std::uintptr_t bias, const ElfW(Dyn) * tags) : bias_(bias), tags_(tags) {
    for (const ElfW(Dyn)* tag = tags; tag && tag->d_tag != DT_NULL; ++tag) {
      if (tag->d_tag == DT_STRTAB) strings_ = table<char>(*tag);
      if (tag->d_tag == DT_SYMTAB) symbols_ = table<ElfW(Sym)>(*tag);
      if (tag->d_tag == DT_VERSYM) versions_ = table<ElfW(Half)>(*tag);
      if (tag->d_tag == DT_GNU_HASH) gnu_hash_ = table<std::uint32_t>(*tag);
      if (tag->d_tag == DT_HASH) old_hash_ = table<std::uint32_t>(*tag);
    }
  }

  // `kind` is DT_SONAME or DT_NEEDED.
  template <class Visit>
  void for_each_name(long kind, Visit visit) const {
    for (const ElfW(Dyn)* tag = tags_; tag && tag->d_tag != DT_NULL; ++tag) {
      if (tag->d_tag == kind) visit(strings_ + tag->d_un.d_val);
    }
  }

  // Null unless this object defines it.
  void* find(const char* name) const {
    const ElfW(Sym)* symbol = gnu_hash_ ? by_gnu_hash(name) : old_hash_ ? by_old_hash(name) : nullptr;
    if (!symbol) return nullptr;
    void* address = reinterpret_cast<void*>(bias_ + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC) return address;
    return reinterpret_cast<void* (*)(long, long)>(address)(0, 0);
  }

  bool imports_any_of(const char* prefix) const {
    for (std::uint32_t index = 0, count = symbol_count(); index < count; ++index) {
      if (symbols_[index].st_shndx == SHN_UNDEF &&
          std::strncmp(strings_ + symbols_[index].st_name, prefix, std::strlen(prefix)) == 0)
        return true;
    }
    return false;
  }

  // Null if no exported function has this address.
  const char* name_at(std::uintptr_t address) const {
    for (std::uint32_t index = 0, count = symbol_count(); index < count; ++index) {
      const ElfW(Sym)& symbol = symbols_[index];
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          address - bias_ - symbol.st_value < symbol.st_size)
        return strings_ + symbol.st_name;
    }
    return nullptr;
  }

 private:
  // The loader leaves a read-only section unrelocated. Either way the table is near the section.
  template <class Element>
  const Element* table(const ElfW(Dyn) & tag) const {
    const auto distance = [this](std::uintptr_t address) {
      const std::uintptr_t up = address - reinterpret_cast<std::uintptr_t>(tags_);
      return up < -up ? up : -up;
    };
    const std::uintptr_t given = tag.d_un.d_ptr;
    return reinterpret_cast<const Element*>(distance(given) < distance(given + bias_) ? given
                                                                                      : given + bias_);
  }

  bool defines(std::uint32_t index, const char* name) const {
    constexpr ElfW(Half) older_version = 0x8000;
    return symbols_[index].st_shndx != SHN_UNDEF && !(versions_ && (versions_[index] & older_version) != 0) &&
           std::strcmp(strings_ + symbols_[index].st_name, name) == 0;
  }

  // The table has the number of buckets, the first symbol, the words of a Bloom filter and its shift.
  const std::uint32_t* buckets() const { return gnu_hash_ + 4 + 2 * std::size_t{gnu_hash_[2]}; }
  std::uint32_t chain(std::uint32_t index) const { return buckets()[gnu_hash_[0] + index - gnu_hash_[1]]; }

  const ElfW(Sym) * by_gnu_hash(const char* name) const {
    std::uint32_t hash = 5381;
    for (const char* letter = name; *letter != '\0'; ++letter)
      hash = 33 * hash + static_cast<unsigned char>(*letter);
    for (std::uint32_t index = gnu_hash_[0] == 0 ? 0 : buckets()[hash % gnu_hash_[0]]; index != 0; ++index) {
      if ((chain(index) ^ hash) <= 1 && defines(index, name)) return symbols_ + index;
      if (chain(index) % 2 != 0) break;
    }
    return nullptr;
  }

  const ElfW(Sym) * by_old_hash(const char* name) const {
    std::uint32_t hash = 0;
    for (const char* letter = name; *letter != '\0'; ++letter) {
      hash = 16 * hash + static_cast<unsigned char>(*letter);
      hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const std::uint32_t* next = old_hash_ + 2 + old_hash_[0];
    for (std::uint32_t index = old_hash_[2 + hash % old_hash_[0]]; index != 0; index = next[index]) {
      if (defines(index, name)) return symbols_ + index;
    }
    return nullptr;
  }

  std::uint32_t symbol_count() const {
    if (!gnu_hash_) return old_hash_ ? old_hash_[1] : 0;
    std::uint32_t last = 0;
    for (std::uint32_t bucket = 0; bucket < gnu_hash_[0]; ++bucket) {
      if (buckets()[bucket] > last) last = buckets()[bucket];
    }
    if (last == 0) return 0;
    while (chain(last) % 2 == 0) ++last;
    return last + 1;
  }

  std::uintptr_t bias_;
  const ElfW(Dyn) * tags_;
  const char* strings_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const ElfW(Half) * versions_ = nullptr;
  const std::uint32_t *gnu_hash_ = nullptr, *old_hash_ = nullptr;
};

}  // namespace mpiwhy::interposer
