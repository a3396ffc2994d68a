#pragma once

// Programs that set something up and then start the next word: env, taskset and numactl.

#include <set>
#include <span>
#include <string>
#include <vector>

namespace mpiwhy::launch {

// A program's name without its folder.
std::string file_of(const std::string& word);

// Whether the wrapper's option has its value in the next word.
bool takes_next(const std::string& wrapper, const std::string& option);

// The number of words of the wrapper that they start with, or 0.
std::size_t wrapper_length(std::span<const std::string> words);

// What names CPUs in the wrappers among `words`, such as {"taskset", "-c", "0"} or {"numactl", "-N", "0"}.
std::vector<std::vector<std::string>> cpu_bindings_in(std::span<const std::string> words);

// Less what settles one of the matters. A memory policy stays, as no launcher's option replaces it.
std::vector<std::string> without_matters(const std::set<std::string>& matters,
                                         std::span<const std::string> words);

}  // namespace mpiwhy::launch
