#pragma once

#include "analyzer/replay/graph.hpp"
#include "analyzer/replay/traffic.hpp"

namespace mpiwhy {

// Both add their dependencies to the graph and the standard waits to the figures, and free the records that
// they have used up.
void match_messages(Graph& graph, Traffic& traffic);
void match_collectives(Graph& graph, Traffic& traffic);

// MPI may hold a call up for a peer that the standard does not make it wait for: a rendezvous needs the peer
// inside MPI, and a collective is relayed by other members. A call that ended soon after such a peer came is
// taken to have waited for it.
inline bool was_released_by(const Moment& peer, Time enter, Time leave) {
  return peer.precedes(leave) && peer.time - enter > leave - peer.time;
}

}  // namespace mpiwhy
