#pragma once

// The pieces that several sentences share. A `width` is that of the longest name that stays whole.

#include <functional>

#include "analyzer/model/concerned.hpp"
#include "analyzer/model/finding.hpp"
#include "analyzer/model/lines.hpp"
#include "analyzer/model/words.hpp"

namespace mpiwhy::wording {

// A longer name is shortened in a verdict.
inline constexpr std::size_t verdict_name_width = 64;

struct Sentences {
  std::string evidence, advice;
};

}  // namespace mpiwhy::wording

namespace mpiwhy::phrases {

// So many ranks or hosts are named, and more are counted.
inline constexpr std::size_t few = 4;

inline std::string time(Time value) { return words::seconds(seconds(value)); }
inline std::string size(std::uint64_t bytes) { return words::bytes(static_cast<double>(bytes)); }

// Those that are not empty, with a space between them.
std::string joined(std::initializer_list<std::string_view> sentences);
// "node1, node2 and 9 more": the less width, the fewer.
std::string few_names(std::span<const std::string> names, std::size_t width);

// "exchange (halo.c:42)"; empty if unknown.
std::string source(const Place& place, std::size_t width = lines::any_width);
// The same for a call. If a library or a wrapper serves several sites,
// "solve (cg.f90:80) through mp_sum".
std::string place(const Run& run, Site site);
// "MPI_Waitall in exchange (halo.c:42)"
std::string call(const Run& run, Site site);
// "zgemm_ (libblas.so.3)"
std::string function(const Run& run, const CodeShare& code);
// " OPENING 1.2 s in solve and 0.3 s in zgemm_ (libblas.so.3).", or empty.
std::string functions(const Run& run, std::string_view opening, std::span<const CodeShare> code,
                      std::size_t width);
// "fsync on /scratch/out.dat"
std::string system_call(const Place& place);
// "1,200 messages of 8.00 kB on average and 40 collective calls"
std::string traffic(const SizeClass& messages, std::uint64_t collectives);
// "The costliest file is out.h5 (12.0 MB written).", or empty.
std::string costliest_file(const Run& run, bool of_mpi_io, std::size_t width);
// " (file system: nfs)", or empty.
std::string file_system(const Run& run, Rank rank);
// " The trace's own messages show a latency of 2.00 us and 25.0 Gbit/s.", or empty.
std::string fit(const LinkFit& link);
// The names of the hosts that these ranks ran on.
std::vector<std::string> hosts(const Run& run, std::span<const Rank> ranks);
std::vector<std::string> host_names(const Job& job, std::span<const std::uint32_t> hosts);
// "ranks 0-3 on node1"
std::string ranks_on_hosts(const Run& run, std::span<const Rank> ranks);
// The same, but what takes long to list is counted: "192 ranks on 12 hosts".
std::string ranks_in_short(const Run& run, std::span<const Rank> ranks, std::size_t width);

}  // namespace mpiwhy::phrases
