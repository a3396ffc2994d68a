#pragma once

// Evidence of how MPI moves its messages. A loaded module proves nothing, so only what is in use counts.

#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace mpiwhy::interposer {

// The TCP ports on which the launcher talks to this process.
std::set<int> launcher_ports();

void add_mapped_transports(const std::string& maps, std::set<std::string>& evidence);

// Sent and received on the connections that are open now.
struct TcpBytes {
  std::uint64_t local = 0, remote = 0;
};
TcpBytes count_tcp_bytes(const std::set<int>& ports_to_ignore);

// Of the physical links that are up. Each is empty if there is none that tells.
struct FastestLinks {
  std::string bits_per_second;
  std::string rdma_port, rdma_link_layer, rdma_bits_per_second;
};
FastestLinks fastest_links();

// Sent and received on the host's active RDMA ports; nothing if they do not count.
std::optional<std::uint64_t> count_rdma_bytes();

}  // namespace mpiwhy::interposer
