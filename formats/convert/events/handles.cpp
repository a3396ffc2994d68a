#include "formats/convert/events/handles.hpp"

#include "formats/journal/hash.hpp"

namespace mpiwhy::formats::convert {

using journal::mix;
using journal::Origin;

std::uint64_t Handles::next_of(std::uint64_t series) { return mix(series, series_lengths_[series]++); }

bool Handles::has_peer(Id communicator, std::int64_t rank) const {
  if (communicator == no_id || rank < 0) return false;
  const RankCommunicator& known = summary_.communicators[communicator];
  return rank < (known.remote_size != 0 ? known.remote_size : known.size);
}

void Handles::define_communicator(journal::Item item) {
  const auto origin = static_cast<Origin>(item.value());
  const auto body = item.body<journal::Communicator>();
  const bool is_inter = body.remote_size != 0;
  RankCommunicator made{
      .parent = origin == Origin::world || origin == Origin::self ? no_id : communicator(body.parent),
      .origin = origin,
      .rank = body.rank,
      .size = body.size,
      .remote_size = body.remote_size,
      .in_second_group = is_inter && body.leader > body.remote_leader,
      .members = item.list<std::int32_t>(sizeof body, body.member_count)};
  const RankCommunicator* parent = made.parent == no_id ? nullptr : &summary_.communicators[made.parent];
  forget_communicator(body.handle);

  if (origin == Origin::world || origin == Origin::self) {
    made.identity = mix(0, item.value());
    made.name = origin == Origin::world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
  } else if (origin == Origin::group) {
    made.identity = next_of(mix(body.fingerprint, parent ? parent->identity : 0));
  } else if (parent) {
    made.identity = next_of(parent->identity);
    if (origin == Origin::duplicate) {
      made = {made.identity,          made.parent, origin, parent->rank, parent->size, parent->remote_size,
              parent->in_second_group};
    } else if (origin == Origin::split) {
      made.identity = mix(made.identity, made.in_second_group ? body.remote_leader : body.leader);
    } else {
      return;
    }
  } else {
    return;
  }
  const auto in_world = [&](std::uint32_t rank) { return rank < summary_.ranks; };
  if (made.rank >= made.size || made.size > summary_.ranks || made.remote_size > summary_.ranks ||
      !std::ranges::all_of(made.members, in_world))
    return;
  if (made.members.size() != made.size + made.remote_size) made.members.clear();
  communicators_[body.handle] = summary_.communicators.size();
  summary_.communicators.push_back(std::move(made));
}

Id Handles::define_channel(Id communicator) {
  const RankCommunicator& over = summary_.communicators[communicator];
  summary_.communicators.push_back({next_of(mix(over.identity, 3)),
                                    communicator,
                                    Origin::duplicate,
                                    over.rank,
                                    over.size,
                                    over.remote_size,
                                    over.in_second_group,
                                    {},
                                    "persistent collective"});
  return summary_.communicators.size() - 1;
}

Id Handles::define_resource(Table& table, std::vector<RankResource>& list, std::uint64_t kind,
                            const journal::Opened& opened, std::string name) {
  const Id owner = communicator(opened.communicator);
  if (owner == no_id) return table[opened.handle] = no_id;
  const RankCommunicator& over = summary_.communicators[owner];
  // Every rank's MPI_COMM_SELF has the same identity, but what they open on it differs.
  const std::uint64_t series = mix(mix(over.identity, kind), over.size == 1 ? summary_.rank : 0);
  list.push_back({next_of(series), owner, std::move(name)});
  return table[opened.handle] = list.size() - 1;
}

Id Handles::define_window(const journal::Opened& opened) {
  return define_resource(windows_, summary_.windows, 1, opened, "");
}

Id Handles::define_file(const journal::Opened& opened, std::string name) {
  return define_resource(files_, summary_.files, 2, opened, std::move(name));
}

}  // namespace mpiwhy::formats::convert
