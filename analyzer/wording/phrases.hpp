#pragma once

// The pieces of evidence that several rules quote.

#include <functional>

#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/model/words.hpp"

namespace mpiwhy::phrases {

inline std::string time(Time value) { return words::seconds(seconds(value)); }
inline std::string size(std::uint64_t bytes) { return words::bytes(static_cast<double>(bytes)); }

// "exchange (halo.c:42)"; empty if unknown. If a wrapper serves several sites,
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
// " The trace's own messages show a latency of 2.00 us and 25.0 Gbit/s.", or empty.
std::string fit(const LinkFit& link);
// "node1 and node2"
std::string hosts(const Run& run, std::span<const Rank> ranks);
// "ranks 0-3 on node1"
std::string ranks_on_hosts(const Run& run, std::span<const Rank> ranks);

// The call site with the most of `figure`, if any has some.
const SiteFigures* top_site(const Run& run, const std::function<Time(const SiteFigures&)>& figure);
// " Most of it (80%) is in MPI_Waitall in ...", or empty.
std::string mostly_in(const Run& run, const std::function<Time(const SiteFigures&)>& figure);

// " Ranks wait longest in ...", or empty.
std::string others_wait(const Run& run);

// Less than a third of the largest is the tail that every job has, and is not named.
inline bool is_notable(Time part, Time most) { return 3 * part >= most; }

struct Concerned {
  std::vector<Rank> ranks;
  const RankFigures* worst = nullptr;
  Time most{};
};
// The ranks with a notable share of `figure`.
Concerned concerned(const Run& run, const std::function<Time(const RankFigures&)>& figure);

// "Ranks 0-3 on node1 spent up to 1.2 s"
std::string spent(const Run& run, const Concerned& users);

}  // namespace mpiwhy::phrases
