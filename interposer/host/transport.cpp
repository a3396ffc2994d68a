#include "interposer/host/transport.hpp"

#include <linux/tcp.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <map>

#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

struct Endpoint {
  std::string address;
  int port;
};

std::optional<Endpoint> endpoint(int socket, decltype(&getpeername) ask) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  char host[NI_MAXHOST];
  char port[NI_MAXSERV];
  if (ask(socket, address, &size) != 0 ||
      getnameinfo(address, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
    return std::nullopt;
  return Endpoint{host, static_cast<int>(to_number(port))};
}

struct RdmaPort {
  std::string name, folder;
};

// Those that only imitate RDMA in software are no faster than TCP.
std::vector<RdmaPort> active_rdma_ports() {
  std::vector<RdmaPort> active;
  for (const std::string& device : list_folder("/sys/class/infiniband")) {
    if (device.starts_with("rxe") || device.starts_with("siw")) continue;
    const std::string ports = "/sys/class/infiniband/" + device + "/ports/";
    for (const std::string& number : list_folder(ports)) {
      if (read_file(ports + number + "/state").ends_with("ACTIVE"))
        active.push_back({std::string(device).append(":").append(number), ports + number});
    }
  }
  return active;
}

}  // namespace

std::set<int> launcher_ports() {
  std::set<int> ports;
  for (const char* name : {"PMIX_SERVER_URI2", "PMIX_SERVER_URI21", "PMIX_SERVER_URI3", "PMIX_SERVER_URI4",
                           "PMIX_SERVER_URI41", "PMI_PORT", "OMPI_MCA_orte_local_daemon_uri"}) {
    const std::string address = variable(name);
    ports.insert(static_cast<int>(to_number(address.substr(address.rfind(':') + 1))));
  }
  const std::string descriptor = variable("PMI_FD");
  const Permit allowed = permit(ability::sockets);
  if (descriptor.empty() || !allowed) return ports;
  if (const auto peer = endpoint(static_cast<int>(to_number(descriptor)), getpeername))
    ports.insert(peer->port);
  return ports;
}

void add_mapped_transports(const std::string& maps, std::set<std::string>& evidence) {
  const auto mapped = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](auto name) { return maps.find(name) != std::string::npos; });
  };
  if (mapped({"/vader_segment", "/sm_segment", "/mpich_shar_tmp", "/mpich_shm", "/ucx_shm_posix",
              "/Intel_MPI_", "/psm2_shm", "/psm3_shm"}))
    evidence.insert("shared_memory");
  if (mapped({"/dev/infiniband/uverbs", "/dev/hfi1", "/dev/cxi"})) evidence.insert("rdma");
}

TcpBytes count_tcp_bytes(const std::set<int>& ports_to_ignore) {
  constexpr std::uint64_t greeting_bytes = 128;  // a connection that was only set up has carried less
  std::set<std::string> own_addresses;
  std::map<std::string, std::uint64_t> by_peer;
  for (const std::string& name : list_folder("/proc/self/fd")) {
    const int socket = static_cast<int>(to_number(name));
    tcp_info traffic{};
    socklen_t size = sizeof traffic;
    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &traffic, &size) != 0) continue;
    const auto own = endpoint(socket, getsockname), peer = endpoint(socket, getpeername);
    const std::uint64_t bytes = traffic.tcpi_bytes_acked + traffic.tcpi_bytes_received;
    if (own) own_addresses.insert(own->address);
    if (peer && bytes > greeting_bytes && !ports_to_ignore.contains(peer->port))
      by_peer[peer->address] += bytes;
  }
  TcpBytes all;
  for (const auto& [address, bytes] : by_peer)
    (own_addresses.contains(address) || address.starts_with("127.") ? all.local : all.remote) += bytes;
  return all;
}

FastestLinks fastest_links() {
  FastestLinks found;
  std::int64_t megabits = 0;
  std::pair<bool, std::int64_t> best;
  for (const auto& [name, folder] : active_rdma_ports()) {
    const std::string layer = read_file(folder + "/link_layer");
    const std::int64_t own = 1000 * to_number(read_file(folder + "/rate"));
    megabits = std::max(megabits, own);
    if (own == 0 || std::pair(layer != "Ethernet", own) <= best) continue;
    best = {layer != "Ethernet", own};
    found.rdma_port = name;
    found.rdma_link_layer = layer;
    found.rdma_bits_per_second = std::to_string(own * 1'000'000);
  }
  for (const std::string& name : list_folder("/sys/class/net")) {
    const Permit allowed = permit(ability::sockets);
    const std::string interface = "/sys/class/net/" + name;
    // In a network namespace, /sys may still show the host's interfaces.
    if (allowed && exists(interface + "/device") && if_nametoindex(name.c_str()) != 0)
      megabits = std::max(megabits, to_number(read_file(interface + "/speed")));
  }
  if (megabits > 0) found.bits_per_second = std::to_string(megabits * 1'000'000);
  return found;
}

std::optional<std::uint64_t> count_rdma_bytes() {
  constexpr std::uint64_t bytes_per_count = 4;
  std::optional<std::uint64_t> bytes;
  for (const RdmaPort& port : active_rdma_ports()) {
    for (const char* counter : {"/counters/port_xmit_data", "/counters/port_rcv_data"}) {
      if (const std::string count = read_file(port.folder + counter); !count.empty())
        bytes = bytes.value_or(0) + bytes_per_count * to_number(count);
    }
  }
  return bytes;
}

}  // namespace mpiwhy::interposer
