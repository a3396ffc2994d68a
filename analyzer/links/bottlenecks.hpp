#pragma once

#include "analyzer/links/transfers.hpp"

namespace mpiwhy::links {

// Like links differ by less, and so do like transfers on one.
inline constexpr double clearly_slower = 1.5;

// By transfer, the seconds that its bytes need: if all links were the usual one, and on the links as they
// are.
struct Needs {
  std::vector<double> healthy, with_slow_links, as_found;
  bool are_upper_bounds = false;  // then they show what is too slow, but not what a good algorithm takes
};

struct Observed {
  const Job& job;
  const Evidence& evidence;
  std::span<const Transfer> transfers;
  std::span<const Flow> flows;
  double latency = 0;
  double usual = 0, nominal = 0;  // the usual link's rate as seen, and by the hosts' word; 0 if unknown

  std::vector<double> needs_at(const std::function<double(std::uint32_t part)>& rate_of) const;
};

// Looks for slow links, or else a shared limit, that explain most of the time which the usual link does not.
// A host that says that its link is slower may also raise `fit.bandwidth` to that of the others.
Needs find_bottlenecks(const Observed& seen, LinkFit& fit, Fabric& fabric);

}  // namespace mpiwhy::links
