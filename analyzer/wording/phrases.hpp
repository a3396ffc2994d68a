#pragma once

// The pieces that several sentences share.

#include <functional>

#include "analyzer/model/concerned.hpp"
#include "analyzer/model/finding.hpp"
#include "analyzer/model/words.hpp"

namespace mpiwhy::wording {

struct Sentences {
  std::string evidence, advice;
};

}  // namespace mpiwhy::wording

namespace mpiwhy::phrases {

inline std::string time(Time value) { return words::seconds(seconds(value)); }
inline std::string size(std::uint64_t bytes) { return words::bytes(static_cast<double>(bytes)); }

// "exchange (halo.c:42)"; empty if unknown.
std::string source(const Place& place);
// The same for a call. If a library or a wrapper serves several sites,
// "solve (cg.f90:80) through mp_sum".
std::string place(const Run& run, Site site);
// "MPI_Waitall in exchange (halo.c:42)"
std::string call(const Run& run, Site site);
// "zgemm_ (libblas.so.3)"
std::string function(const Run& run, const CodeShare& code);
// " OPENING 1.2 s in solve and 0.3 s in zgemm_ (libblas.so.3).", or empty.
std::string functions(const Run& run, std::string_view opening, std::span<const CodeShare> code);
// "fsync on /scratch/out.dat"
std::string system_call(const Place& place);
// "1,200 messages of 8.00 kB on average and 40 collectives"
std::string traffic(const SizeClass& messages, std::uint64_t collectives);
// " The costliest file is out.h5 (12.0 MB written).", or empty.
std::string costliest_file(const Run& run, bool of_mpi_io);
// " (file system: nfs)", or empty.
std::string file_system(const Run& run, Rank rank);
// " The trace's own messages show a latency of 2.00 us and 25.0 Gbit/s.", or empty.
std::string fit(const LinkFit& link);
// "node1 and node2"
std::string hosts(const Run& run, std::span<const Rank> ranks);
std::vector<std::string> host_names(const Job& job, std::span<const std::uint32_t> hosts);
// "ranks 0-3 on node1"
std::string ranks_on_hosts(const Run& run, std::span<const Rank> ranks);

// " Ranks wait longest in ...", or empty.
std::string others_wait(const Run& run);

// "Ranks 0-3 on node1 spent up to 1.2 s"
std::string spent(const Run& run, std::span<const Rank> ranks, Time most);

}  // namespace mpiwhy::phrases
