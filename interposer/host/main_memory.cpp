#include "interposer/host/main_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <span>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "formats/archive/names.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

constexpr std::size_t words_in_line = 8;

// "00ff,00000000"
std::int64_t cpus_in_mask(const std::string& mask) {
  std::int64_t count = 0;
  for (const std::string& part : split(mask, ','))
    count += std::popcount(std::strtoul(part.c_str(), nullptr, 16));
  return count;
}

void push_out_of_caches(std::span<std::uint64_t> words) {
#ifdef __x86_64__
  // Stores that pass the caches by; far quicker than clflush.
  for (std::uint64_t& word : words) _mm_stream_si64(reinterpret_cast<long long*>(&word), 1);
  _mm_mfence();
#else
  for (std::size_t i = 0; i < words.size(); i += words_in_line)
    asm volatile("dc civac, %0" : : "r"(&words[i]) : "memory");
  asm volatile("dsb ish" : : : "memory");
#endif
}

}  // namespace

Facts read_caches(int thread, std::size_t ranks_on_host) {
  namespace property = formats::archive::property;
  CpuSet allowed{};
  add_allowed_cpus(thread, allowed);
  const std::int64_t own_cpus = CPU_COUNT_S(sizeof allowed, allowed.data());
  const std::string caches =
      "/sys/devices/system/cpu/cpu" + std::to_string(to_number(list_of(allowed))) + "/cache/";
  const auto ranks = static_cast<std::int64_t>(std::max<std::size_t>(ranks_on_host, 1));
  std::int64_t cpus_of_core = 0, core_bytes = 0, shared_bytes = 0;
  for (const std::string& name : list_folder(caches)) {
    if (!name.starts_with("index")) continue;
    const std::int64_t bytes = 1024 * to_number(read_file(caches + name + "/size"));
    const std::int64_t cpus = cpus_in_mask(read_file(caches + name + "/shared_cpu_map"));
    if (cpus == 0) continue;
    if (cpus_of_core == 0) cpus_of_core = cpus;
    // A virtual machine may show the last level as each core's own.
    if (cpus == cpus_of_core && to_number(read_file(caches + name + "/level")) <= 2)
      core_bytes = std::max(core_bytes, bytes);
    else
      shared_bytes += std::min(bytes * sysconf(_SC_NPROCESSORS_ONLN) / cpus / ranks,
                               bytes * ((own_cpus + cpus - 1) / cpus));
  }
  if (core_bytes == 0) return {};
  const std::int64_t cores = (own_cpus + cpus_of_core - 1) / cpus_of_core;
  return {{std::string(property::core_cache_bytes), std::to_string(core_bytes)},
          {std::string(property::cache_bytes), std::to_string(cores * core_bytes + shared_bytes)}};
}

std::uint64_t MemoryProbe::bytes_per_second() {
  // Long enough for the prefetchers to reach their pace.
  constexpr std::size_t bytes = 256 << 10;
  words_.resize(bytes / sizeof words_[0]);
  push_out_of_caches(words_);
  const std::int64_t began_ns = read_nanoseconds(CLOCK_MONOTONIC);
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < words_.size(); i += words_in_line) sum += words_[i];
  asm volatile("" : : "r"(sum) : "memory");
  return bytes * 1'000'000'000 / std::max<std::int64_t>(read_nanoseconds(CLOCK_MONOTONIC) - began_ns, 1);
}

}  // namespace mpiwhy::interposer
