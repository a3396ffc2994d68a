#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace mpiwhy {

// What a library is doing. Where a stack shows several, the first here counts: memory that is copied for a
// pickle is `pickling`.
enum class Activity : std::uint8_t {
  importing,
  running_kernels,  // of an OpenCL device that is the CPU
  starting_gpu_copy,
  gpu_copying,
  awaiting_gpu,
  finding_gpus,
  pickling,
  compressing,
  syncing,
  opening,
  packing,
  factorizing,
  planning,
  transforming,
  throwing,
  formatting,
  random_numbers,
  sorting,
  allocating,
  looking_up,
  multiplying,
  math_functions,
  locking,
  reading_clock,
  moving_file_data,
  reducing,
  copying,
  matching,
  polling,
  awaiting_threads,
  sleeping,
  interpreting,
  communicating,
};

constexpr bool blocks_on_gpu(std::optional<Activity> activity) {
  return activity >= Activity::running_kernels && activity <= Activity::awaiting_gpu;
}

struct ActivityWords {
  std::string_view name;    // in JSON
  std::string_view phrase;  // in a sentence or a table
};

inline constexpr auto activity_words = std::to_array<ActivityWords>({
    {"importing", "importing modules"},
    {"running_kernels", "running OpenCL kernels"},
    {"starting_gpu_copy", "starting a GPU copy, which may wait for kernels"},
    {"gpu_copying", "waiting for a GPU copy and any kernels before it"},
    {"awaiting_gpu", "waiting for the GPU"},
    {"finding_gpus", "looking for GPUs"},
    {"pickling", "pickling"},
    {"compressing", "compressing"},
    {"syncing", "flushing a file"},
    {"opening", "opening and closing files"},
    {"packing", "packing a datatype"},
    {"factorizing", "factorizing a matrix"},
    {"planning", "planning Fourier transforms"},
    {"transforming", "Fourier transforms"},
    {"throwing", "throwing exceptions"},
    {"formatting", "making or parsing text"},
    {"random_numbers", "drawing random numbers"},
    {"sorting", "sorting"},
    {"allocating", "allocating memory"},
    {"looking_up", "searching a container"},
    {"multiplying", "matrix and vector products"},
    {"math_functions", "mathematical functions"},
    {"locking", "taking locks"},
    {"reading_clock", "reading the clock"},
    {"moving_file_data", "reading or writing files"},
    {"reducing", "combining a reduction's data"},
    {"copying", "copying memory"},
    {"matching", "matching messages"},
    {"polling", "polling for messages"},
    {"awaiting_threads", "waiting for threads"},
    {"sleeping", "sleeping"},
    {"interpreting", "interpreting Python"},
    {"communicating", "communicating"},
});
static_assert(activity_words.size() == static_cast<std::size_t>(Activity::communicating) + 1);

constexpr ActivityWords words_of(Activity activity) {
  return activity_words.at(static_cast<std::size_t>(activity));
}

}  // namespace mpiwhy
