#pragma once

#include <array>
#include <string_view>

#include "formats/journal/items.hpp"
#include "interposer/contract/contract.hpp"

namespace mpiwhy::interposer {

struct Function {
  std::string_view name;
  formats::journal::Role role;
};

// By row of functions.def.
inline constexpr std::array<Function, function_count> functions = {{
#define FUNCTION(name, symbol, second_symbol, role, ...) {"MPI_" #name, formats::journal::Role::role},
#include "interposer/contract/functions.def"
#undef FUNCTION
}};

}  // namespace mpiwhy::interposer
