#pragma once

// Names for functions that a stripped file's symbols leave out, by where each function starts.

#include <map>

#include "formats/convert/symbols/module_file.hpp"

namespace mpiwhy::formats::convert {

using HiddenNames = std::map<std::uint64_t, std::string>;

// Of Python or an extension: the functions in its tables of methods, as a script calls them.
HiddenNames python_methods_in(const ModuleFile& file);

// Of the C library, if this process has loaded the same file: the variant that `function` is on this CPU.
void add_chosen_variant(const ModuleFile& file, const char* function, HiddenNames& names);

}  // namespace mpiwhy::formats::convert
