#pragma once

// Tells Netlib's reference BLAS and LAPACK from tuned ones, by what is in the file. Both go by the same
// names.

#include <string>

#include "formats/base/inspection.hpp"

struct Elf;

namespace mpiwhy::formats::convert {

bool is_tuned_blas(Elf* elf);
// For a function of a file that is not. The reference does its work in the routine that was called, and
// others do theirs in kernels.
Waste reference_routine_named(std::string_view symbol, std::string_view file_name);

// The path of a tuned library on this host that can be preloaded in the place of `reference`; or empty.
std::string tuned_blas_for(const std::string& reference);

}  // namespace mpiwhy::formats::convert
