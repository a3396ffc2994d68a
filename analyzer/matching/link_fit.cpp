#include "analyzer/matching/passes.hpp"

namespace mpiwhy {
namespace {

// Only now is it known what each call waited for.
links::Evidence gathered(Block& block, links::Evidence own) {
  for (links::Flight& flight : own.flights)
    flight.ready = block.timeline_of(flight.receiver).calls[flight.call].ready;
  own.flights = gather(block.exchange, std::move(own.flights));
  own.participations = gather(block.exchange, std::move(own.participations));
  return own;
}

}  // namespace

LinkFits fit_links(Block& block, Traffic& traffic, Fabric& fabric) {
  const Job& job = block.job;
  fabric.hosts.resize(job.hosts.size());
  const std::vector<LinkBytes> collectives = gather(block.exchange, std::move(traffic.collective_bytes));
  for (std::size_t i = 0; i < collectives.size(); ++i)
    fabric.hosts[i % job.hosts.size()].collectives += collectives[i];
  links::Evidence local = gathered(block, std::move(traffic.local));
  links::Evidence network = gathered(block, std::move(traffic.network));
  LinkFits fits;
  if (block.exchange.self() == 0) links::fit(job, std::move(local), std::move(network), fits, fabric);
  return all_gather(block.exchange, std::vector{fits})[0];
}

}  // namespace mpiwhy
