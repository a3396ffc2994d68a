#pragma once

// Which way MPI's data went. A mapped segment or device proves nothing, as UCX or libfabric may still use
// TCP. The bytes that the sockets carried do.

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Both are empty if the trace cannot tell.
std::optional<bool> uses_tcp_within_hosts(const Run& run);
std::optional<bool> uses_tcp_between_hosts(const Run& run);

// Empty if the trace lacks the host of any message's end.
std::optional<std::uint64_t> message_bytes_between_hosts(const Run& run);

// Between hosts, collectives included.
std::uint64_t network_bytes_of(const Run& run);
std::uint64_t tcp_bytes_of(const Run& run, std::optional<std::uint64_t> Transports::*which);

}  // namespace mpiwhy
