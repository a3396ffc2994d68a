#pragma once

// Evidence of how MPI moves its messages. A loaded module proves nothing, so only what is in use counts.

#include <set>
#include <string>

namespace mpiwhy::interposer {

// The TCP ports on which the launcher talks to this process.
std::set<int> launcher_ports();

void add_mapped_transports(std::set<std::string>& evidence);
void add_tcp_transports(std::set<std::string>& evidence, const std::set<int>& ports_to_ignore);

// Bits per second of the fastest physical link that is up; empty if none tells.
std::string fastest_link();

}  // namespace mpiwhy::interposer
