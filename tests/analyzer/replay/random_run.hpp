#pragma once

#include <cstdint>
#include <string>

namespace mpiwhy::test {

// Writes a legal run of random messages and collectives, with random waits for a CPU and sleeps. Its clock is
// coarse, so that many times tie.
void write_random_run(const std::string& folder, std::uint32_t ranks, std::uint32_t steps,
                      std::uint32_t seed);

}  // namespace mpiwhy::test
