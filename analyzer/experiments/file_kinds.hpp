#pragma once

// What a file in or near the working folder is to an experiment.

#include <cstdint>
#include <filesystem>
#include <string>

namespace mpiwhy::experiments {

inline constexpr std::uint64_t largest_small_text = 1'000'000;

// Whether a job is likely to write there, if it is given that path. Programs are not.
bool may_be_output(const std::filesystem::path& path);
// A note, a log or a result of `tune` or `sweep`, by its name; or this process's own output.
bool is_written_by_an_experiment(const std::filesystem::path& file);
// Whether it has what `tune` or `sweep` printed, as a file of `tee` does.
bool is_log_of_an_experiment(const std::filesystem::path& file);
// Empty unless it is text, and no larger than scripts and settings are.
std::string small_text_of(const std::filesystem::path& file);

}  // namespace mpiwhy::experiments
