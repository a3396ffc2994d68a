#pragma once

#include <cstdint>
#include <functional>

namespace mpiwhy::interposer {

using Address = std::uintptr_t;

// Whether a word can be read there without a fault.
bool is_readable(Address address);

// Visits the calling thread's frames above the stack pointer `from`, innermost first, for as long as `visit`
// says so and the frames can be trusted. `slot` is where the frame below keeps `return_address`.
void walk_stack(Address from, const std::function<bool(Address slot, Address return_address)>& visit);

// After a library was unloaded, as another may take its place.
void forget_unwind_tables();

}  // namespace mpiwhy::interposer
