#include "interposer/mpi/communicators.hpp"

#include <algorithm>

#include "formats/journal/hash.hpp"

namespace mpiwhy::interposer {
namespace {

using journal::Origin;

struct Side {
  std::uint32_t size = 0;
  std::vector<int> members;  // all of them, or only the first
};

// Translating a large group takes Open MPI quadratic time, and the converter can do with just its first
// member.
Side side_of(MPI_Comm comm, decltype(&PMPI_Comm_group) group_of, bool in_full) {
  MPI_Group group = MPI_GROUP_NULL;
  int size = 0;
  group_of(comm, &group);
  mpi.Group_size(group, &size);
  const bool listed = in_full || size <= static_cast<int>(journal::max_listed_members);
  Side side{static_cast<std::uint32_t>(size), world_ranks(group, listed ? size : 1)};
  mpi.Group_free(&group);
  return side;
}

std::uint64_t fingerprint_of(const Side& side) {
  std::uint64_t hash = 0;
  for (const int member : side.members) hash = journal::mix(hash, member);
  return hash;
}

// False if it has members in another MPI_COMM_WORLD, which an archive cannot name.
bool add_members(Call& call, Origin origin, MPI_Comm parent, std::uint64_t tag, MPI_Comm made) noexcept try {
  if (made == MPI_COMM_NULL || !mpi.running) return false;
  int rank = 0;
  int is_inter = 0;
  mpi.Comm_rank(made, &rank);
  mpi.Comm_test_inter(made, &is_inter);
  const Side own = side_of(made, mpi.Comm_group, origin == Origin::group);
  const Side remote = is_inter ? side_of(made, mpi.Comm_remote_group, origin == Origin::group) : Side{};
  std::vector<int> members = own.members;
  members.insert(members.end(), remote.members.begin(), remote.members.end());
  if (std::ranges::any_of(members, [](int member) { return member < 0; })) return false;
  if (std::max(own.size, remote.size) > journal::max_listed_members) members.clear();
  const journal::Communicator item{
      .handle = bits(made),
      .parent = bits(parent),
      .fingerprint = journal::mix(fingerprint_of(own) + fingerprint_of(remote), tag),
      .rank = static_cast<std::uint32_t>(rank),
      .size = own.size,
      .remote_size = remote.size,
      .leader = static_cast<std::uint32_t>(own.members.at(0)),
      .remote_leader = static_cast<std::uint32_t>(is_inter ? remote.members.at(0) : 0),
      .member_count = static_cast<std::uint32_t>(members.size())};
  call.add(Kind::communicator, origin, item, bytes_of(members.data(), members.size()));
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace

void add_handle_collective(Call& call, journal::Operation operation, MPI_Comm comm) {
  call.add(Kind::collective, operation,
           journal::Collective{.communicator = bits(comm), .root = journal::no_root});
}

void add_duplicate(Call& call, MPI_Comm parent, MPI_Comm made) {
  call.add(Kind::communicator, Origin::duplicate, journal::Communicator{bits(made), bits(parent)});
}

void add_split(Call& call, MPI_Comm parent, MPI_Comm made) noexcept {
  if (!add_members(call, Origin::split, parent, 0, made))
    call.add(Kind::communicator, Origin::left_out, journal::Communicator{bits(made), bits(parent)});
}

void add_from_group(Call& call, MPI_Comm parent, std::uint64_t tag, MPI_Comm made) noexcept {
  if (add_members(call, Origin::group, parent, tag, made))
    add_handle_collective(call, journal::Operation::create_handle, made);
}

int create_group(MPI_Comm parent, MPI_Group group, int tag, MPI_Comm* made) {
  Call call(Trait::defining);
  const int result = call.forward(parent, group, tag, made);
  if (call && call.succeeded(result)) add_from_group(call, parent, tag, *made);
  return result;
}

int create_from_group(MPI_Group group, Text tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm* made) {
  Call call(Trait::defining);
  const int result = call.forward(group, tag, info, handler, made);
  if (call && call.succeeded(result)) add_from_group(call, MPI_COMM_NULL, journal::hash_text(tag), *made);
  return result;
}

int free_communicator(MPI_Comm* comm) {
  Call call(Trait::defining);
  if (comm) {
    add_handle_collective(call, journal::Operation::destroy_handle, *comm);
    call.add(Kind::communicator_freed, 0, bits(*comm));
  }
  const int result = call.forward(comm);
  call.succeeded(result);
  return result;
}

int name_communicator(MPI_Comm comm, Text name) {
  Call call(Trait::defining);
  const int result = call.forward(comm, name);
  if (call.succeeded(result)) call.add(Kind::communicator_named, 0, bits(comm), name);
  return result;
}

}  // namespace mpiwhy::interposer
