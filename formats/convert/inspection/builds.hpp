#pragma once

// How a function was built, by its machine code. Neither debug information nor its flags are needed.

#include "formats/convert/inspection/function.hpp"

namespace mpiwhy::formats::convert {

bool is_unoptimized(const Function& function);
// Whether the instruction changes a 64-bit global, as coverage's counters are.
bool counts(const Instruction& instruction);
// Whether the thread has just done what any build must: arithmetic, or an access to the program's data.
bool follows_real_work(const Function& function, Function::Index at);

}  // namespace mpiwhy::formats::convert
