#include "interposer/core/survey.hpp"

#include <linux/tcp.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <optional>

#include "interposer/core/system.hpp"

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

}  // namespace

std::set<int> launcher_ports() {
  std::set<int> ports;
  for (const char* name : {"PMIX_SERVER_URI2", "PMIX_SERVER_URI21", "PMIX_SERVER_URI3", "PMIX_SERVER_URI4",
                           "PMIX_SERVER_URI41", "PMI_PORT", "OMPI_MCA_orte_local_daemon_uri"}) {
    const std::string address = variable(name);
    ports.insert(static_cast<int>(to_number(address.substr(address.rfind(':') + 1))));
  }
  const std::string descriptor = variable("PMI_FD");
  if (descriptor.empty()) return ports;
  if (const auto peer = endpoint(static_cast<int>(to_number(descriptor)), getpeername))
    ports.insert(peer->port);
  return ports;
}

void add_mapped_transports(std::set<std::string>& evidence) {
  const std::string maps = read_file("/proc/self/maps", 1 << 20);
  const auto mapped = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](auto name) { return maps.find(name) != std::string::npos; });
  };
  if (mapped({"/vader_segment", "/sm_segment", "/mpich_shar_tmp", "/mpich_shm", "/ucx_shm_posix",
              "/Intel_MPI_", "/psm2_shm", "/psm3_shm"}))
    evidence.insert("shared_memory");
  if (mapped({"/dev/infiniband/uverbs", "/dev/hfi1", "/dev/cxi"})) evidence.insert("rdma");
}

void add_tcp_transports(std::set<std::string>& evidence, const std::set<int>& ports_to_ignore) {
  constexpr std::uint64_t greeting_bytes = 128;  // a connection that was only set up has carried less
  for (const std::string& name : list_folder("/proc/self/fd")) {
    const int socket = static_cast<int>(to_number(name));
    tcp_info traffic{};
    socklen_t size = sizeof traffic;
    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &traffic, &size) != 0 ||
        traffic.tcpi_bytes_acked + traffic.tcpi_bytes_received <= greeting_bytes)
      continue;
    const auto own = endpoint(socket, getsockname);
    const auto peer = endpoint(socket, getpeername);
    if (!own || !peer || ports_to_ignore.contains(peer->port)) continue;
    const bool local = own->address == peer->address || peer->address.starts_with("127.");
    evidence.insert(local ? "tcp_local" : "tcp_remote");
  }
}

std::string fastest_link() {
  std::int64_t megabits = 0;
  for (const std::string& name : list_folder("/sys/class/net")) {
    const std::string interface = "/sys/class/net/" + name;
    // In a network namespace, /sys may still show the host's interfaces.
    if (exists(interface + "/device") && if_nametoindex(name.c_str()) != 0)
      megabits = std::max(megabits, to_number(read_file(interface + "/speed")));
  }
  for (const std::string& name : list_folder("/sys/class/infiniband")) {
    const std::string ports = "/sys/class/infiniband/" + name + "/ports/";
    for (const std::string& number : list_folder(ports)) {
      const std::string port = ports + number;
      if (read_file(port + "/state").ends_with("ACTIVE"))
        megabits = std::max(megabits, 1000 * to_number(read_file(port + "/rate")));
    }
  }
  return megabits > 0 ? std::to_string(megabits * 1'000'000) : "";
}

}  // namespace mpiwhy::interposer
