#include "formats/convert/events/call_details.hpp"

namespace mpiwhy::formats::convert {

using journal::Item;
using journal::Kind;

[[gnu::flatten]] void CallDetails::translate(const journal::Entry& call, EventFile* file) {
  if (call.details.empty() || call.outcome == journal::Outcome::failed ||
      call.outcome == journal::Outcome::abandoned)
    return;
  file_ = file;
  time_ = call.enter;
  leave_ = call.leave;
  takes_message_ = false;
  for (const Item item : call) take(item);
  for (Operation& operation : operations_) run_blocking(operation);
  operations_.clear();
}

void CallDetails::translate_unfinished(const journal::Entry& call, EventFile* file) {
  journal::Entry begun = call;
  if (call.details.empty()) return;
  const Item first = *call.begin();
  std::size_t words = 1 + journal::body_words(call.details[0]);
  if (words < call.details.size() &&
      call.details[words] ==
          journal::item_head(Kind::collective_number, 0, journal::item_value(call.details[words])))
    ++words;
  begun.details = call.details.first(words);
  if (first.kind() == Kind::send || first.kind() == Kind::collective || first.kind() == Kind::window_sync)
    translate(begun, file);
}

std::vector<Peer> CallDetails::awaited_by(const journal::Entry& call, const journal::Waiting& waiting) {
  std::vector<Peer> peers;
  const auto add = [&](Id communicator, std::int32_t rank) {
    if (rank == journal::any_source || handles_.has_peer(communicator, rank))
      peers.push_back({communicator, rank});
  };
  if (waiting.site != call.site) {
    for (const Item item : call) {
      const auto route = item.body<journal::Route>();
      if (item.kind() == Kind::send) add(handles_.communicator(route.communicator), route.peer);
    }
    return peers;
  }
  add(handles_.communicator(waiting.communicator), waiting.peer);
  for (std::size_t index = 0; index < std::min(waiting.request_count, waiting.requests.size()); ++index) {
    Request* request = requests_.with(waiting.requests[index]).oldest();
    if (!request) continue;
    for (const Operation& operation : request->operations) {
      const bool is_message = operation.kind == Kind::send || operation.kind == Kind::receive ||
                              operation.kind == Kind::exchange_receive;
      if (is_message && operation.id != 0) add(operation.object, operation.peer);
    }
  }
  return peers;
}

void CallDetails::note_pause() {
  summary_.paused = true;
  if (!summary_.is_long) marks_.lose_count();
  requests_.note_pause();
}

void CallDetails::take(Item item) {
  const Kind kind = item.kind();
  if (kind == Kind::completed)
    end_request(kind, item.body<journal::Completion>(), item.value());
  else if (kind == Kind::request)
    add_request(item.body<Handle>(), item.value() != 0);
  else if (kind == Kind::send || kind == Kind::receive || kind == Kind::exchange_receive)
    add_message(item);
  else if (kind == Kind::collective)
    add_collective(item);
  else
    take_rare(item);
}

[[gnu::noinline]] void CallDetails::take_rare(Item item) {
  switch (item.kind()) {
    case Kind::start: return restart(item.body<journal::Start>());
    case Kind::cancelled:
    case Kind::request_freed: return end_request(item.kind(), {.request = item.body<Handle>()}, 0);
    case Kind::message_matched: return match_message(item.body<journal::Match>());
    case Kind::message_taken: return take_message(item.body<Handle>());
    case Kind::communicator: return handles_.define_communicator(item);
    case Kind::communicator_freed: return handles_.forget_communicator(item.body<Handle>());
    case Kind::communicator_named:
      if (const Id named = handles_.communicator(item.body<Handle>()); named != no_id)
        summary_.communicators[named].name = item.text(sizeof(Handle));
      return;
    case Kind::collective_number:
      if (file_ && !number_) number_ = item.value();
      return;
    case Kind::window: return create_window(item);
    case Kind::window_access: return add_window_access(item);
    case Kind::window_sync: return synchronize_window(item);
    case Kind::file: return open_file(item);
    case Kind::file_access: return add_file_access(item);
    case Kind::file_closed: return close_file(item.body<Handle>());
    default: return;
  }
}

void CallDetails::add_message(Item item) {
  if (takes_message_) {
    for (Operation& taken : operations_) taken.received = item.value();
    return;
  }
  const auto route = item.body<journal::Route>();
  const Id communicator = handles_.communicator(route.communicator);
  const bool is_wildcard =
      item.kind() != Kind::send && route.peer == journal::any_source && communicator != no_id;
  if (is_wildcard || handles_.has_peer(communicator, route.peer))
    operations_.add({item.kind(), 0, false, communicator, route.peer, route.tag, item.value(), item.value()});
}

void CallDetails::add_collective(Item item) {
  using enum journal::Operation;
  const auto body = item.body<journal::Collective>();
  const auto code = static_cast<journal::Operation>(item.value());
  const Id communicator = handles_.communicator(body.communicator);
  const bool root_is_valid =
      body.root < 0 ? body.root >= journal::root_in_own_group : handles_.has_peer(communicator, body.root);
  if (communicator == no_id || code > destroy_handle || !root_is_valid) return;
  if (item.size() * sizeof(journal::Word) > sizeof body) add_collective_peers(communicator, item);
  const bool needs_everyone =
      (code == allreduce || code == allgather || code == alltoall) && body.received > 0;
  const bool is_meeting = (code == barrier || needs_everyone) && body.among_neighbours == 0;
  operations_.add({Kind::collective, static_cast<std::uint8_t>(code), is_meeting, communicator, body.root, 0,
                   body.sent, body.received});
}

[[gnu::noinline]] void CallDetails::add_collective_peers(Id communicator, Item item) {
  for (const journal::PeerBytes part :
       item.list<journal::PeerBytes>(sizeof(journal::Collective), item.size())) {
    const auto peer = static_cast<std::int32_t>(part.peer);
    if (peer != journal::any_source && !handles_.has_peer(communicator, peer)) continue;
    const Id index = collective_peers_[{communicator, peer}];
    if (index == summary_.collective_peers.size())
      summary_.collective_peers.push_back({{communicator, peer}});
    summary_.collective_peers[index].bytes += part.bytes;
  }
}

void CallDetails::add_request(Handle handle, bool persistent) {
  for (Operation& operation : operations_) {
    if (operation.id == 0 && !persistent && file_) begin(operation);
    if (persistent && operation.kind == Kind::collective)
      operation.object = handles_.define_channel(operation.object);
  }
  requests_.add(handle, operations_, persistent);
  operations_.clear();
}

void CallDetails::restart(const journal::Start& start) {
  Request* request = requests_.with(start.before).oldest();
  if (!request || !request->persistent) return;
  if (start.after != start.before) {
    const Operations moved = request->operations;
    requests_.with(start.before).remove_oldest();
    request = &requests_.add(start.after, moved, true);
  }
  for (Operation& operation : request->operations) begin(operation);
}

void CallDetails::end_request(Kind how, const journal::Completion& completion, std::uint64_t bytes) {
  Requests::Queue& queue = requests_.with(completion.request);
  Request* request = queue.oldest();
  // After a gap, the handle has most likely come round again.
  if (!request || (summary_.is_long && !request->persistent && requests_.predates_pause(*request))) return;
  for (Operation& operation : request->operations) {
    if (operation.id == 0) continue;
    const bool is_plain_message = operation.kind == Kind::send || operation.kind == Kind::receive;
    // MPI leaves the cancelled flag unset, and so perhaps as garbage, for some kinds of request.
    if (how == Kind::cancelled && is_plain_message)
      at_end(record::mpi_request_cancelled, operation.id);
    else if (how != Kind::request_freed || operation.kind != Kind::receive)
      complete(operation, completion, bytes);
    operation.id = 0;
  }
  if (how == Kind::request_freed || !request->persistent) queue.remove_oldest();
}

// The probe, not the receive that follows, takes the message's place in the matching order.
void CallDetails::match_message(const journal::Match& match) {
  const Id communicator = handles_.communicator(match.route.communicator);
  if (!handles_.has_peer(communicator, match.route.peer)) return;
  begin(matched_messages_[match.message] = {Kind::receive, 0, false, communicator, match.route.peer,
                                            match.route.tag});
}

void CallDetails::take_message(Handle message) {
  takes_message_ = true;
  if (const auto matched = matched_messages_.extract(message)) operations_.add(matched.mapped());
}

void CallDetails::run_blocking(Operation& operation) {
  const auto [kind, code, is_meeting, object, peer, tag, sent, received, id] = operation;
  if (!file_) return;
  if (kind == Kind::send) {
    marks_.send(object, peer, tag, time_);
    at_start(record::mpi_send, peer, object, tag, sent);
  } else if (kind == Kind::receive && id != 0) {
    complete(operation, {peer, tag}, received);
  } else if (kind == Kind::receive && peer >= 0) {
    marks_.receive(object, peer, tag, leave_);
    at_end(record::mpi_recv, peer, object, tag, received);
  } else if (kind == Kind::collective &&
             code >= static_cast<std::uint8_t>(journal::Operation::create_handle)) {
    handshake_ = object;
  } else if (kind == Kind::collective) {
    if (is_meeting) marks_.meeting(object, time_, leave_, number_);
    at_start(record::mpi_collective_begin);
    at_end(record::mpi_collective_end, code, object, peer, sent, received);
  } else if (kind == Kind::window_access) {
    begin(operation);
    windows_[object].accesses.push_back({peer, operation.id});
  } else if (kind == Kind::file_access) {
    operation.id = ++last_id_;
    begin_file_access(operation, true);
    at_end(record::io_operation_complete, object, received, operation.id);
  }
}

void CallDetails::begin(Operation& operation) {
  const std::uint64_t id = operation.id = ++last_id_;
  switch (operation.kind) {
    case Kind::send:
      marks_.send(operation.object, operation.peer, operation.tag, time_);
      return at_start(record::mpi_isend, operation.peer, operation.object, operation.tag, operation.sent, id);
    case Kind::collective: return at_start(record::non_blocking_collective_request, id);
    case Kind::window_access: return begin_window_access(operation);
    case Kind::file_access: return begin_file_access(operation, false);
    default: return at_start(record::mpi_irecv_request, id);
  }
}

void CallDetails::complete(const Operation& operation, const journal::Completion& completion,
                           std::uint64_t bytes) {
  auto [kind, code, is_meeting, object, peer, tag, sent, received, id] = operation;
  switch (kind) {
    case Kind::send: return at_end(record::mpi_isend_complete, id);
    case Kind::collective:
      return at_end(record::non_blocking_collective_complete, code, object, peer, sent, received, id);
    case Kind::window_access: return at_end(record::rma_op_complete_non_blocking, object, id);
    case Kind::file_access:
      return at_end(record::io_operation_complete, object, bytes > 0 ? std::min(bytes, sent) : sent, id);
    default: break;
  }
  if (peer < 0) peer = completion.source;
  if (tag < 0) tag = completion.tag;
  // MPICH gives MPI_Isendrecv a status that tells nothing, and then the posted size has to do.
  const bool status_is_real =
      peer == completion.source && tag == completion.tag && bytes > 0 && bytes <= received;
  if (kind == Kind::receive || status_is_real) received = bytes;
  if (!handles_.has_peer(object, peer) || tag < 0) return;
  marks_.receive(object, peer, tag, leave_);
  at_end(record::mpi_irecv, peer, object, tag, received, id);
}

}  // namespace mpiwhy::formats::convert
