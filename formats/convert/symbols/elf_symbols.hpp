#pragma once

// What a file itself says of its symbols. Unlike libdw's, these never look for a debug file.

#include <gelf.h>

#include <functional>
#include <string_view>

namespace mpiwhy::formats::convert {

// Those that it defines and those that it needs; some twice.
void for_each_symbol(Elf* elf, const std::function<void(std::string_view name, const GElf_Sym&)>& visit);
// The words that the loader fills with a symbol's address.
void for_each_slot(Elf* elf, const std::function<void(std::string_view name, std::uint64_t address)>& visit);
// Its contents; empty if there is none.
std::string_view section_named(Elf* elf, std::string_view name);

}  // namespace mpiwhy::formats::convert
