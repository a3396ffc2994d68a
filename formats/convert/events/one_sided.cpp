#include "formats/convert/events/call_details.hpp"

namespace mpiwhy::formats::convert {

void CallDetails::create_window(journal::Item item) {
  const Id window = handles_.define_window(item.body<journal::Opened>());
  if (window == no_id) return;
  const bool allocated = item.value() != 0;
  windows_.push_back({allocated});
  at_start(record::rma_collective_begin);
  at_end(record::rma_win_create, window);
  at_end(record::rma_collective_end,
         allocated ? OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE : OTF2_COLLECTIVE_OP_CREATE_HANDLE,
         OTF2_RMA_SYNC_LEVEL_PROCESS, window, OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
}

void CallDetails::add_window_access(journal::Item item) {
  const auto access = item.body<journal::WindowAccess>();
  const Id window = handles_.window(access.window);
  if (window == no_id || !handles_.has_peer(summary_.windows[window].communicator, access.target)) return;
  operations_.add({item.kind(), static_cast<std::uint8_t>(item.value()), false, window,
                   static_cast<std::int32_t>(access.target), 0, access.sent, access.received});
}

void CallDetails::begin_window_access(const Operation& operation) {
  const auto atomic = [&](OTF2_RmaAtomicType type) {
    at_start(record::rma_atomic, operation.object, operation.peer, type, operation.sent, operation.received,
             operation.id);
  };
  switch (static_cast<journal::Access>(operation.code)) {
    using enum journal::Access;
    case put:
      return at_start(record::rma_put, operation.object, operation.peer, operation.sent, operation.id);
    case get:
      return at_start(record::rma_get, operation.object, operation.peer, operation.received, operation.id);
    case accumulate: return atomic(OTF2_RMA_ATOMIC_TYPE_ACCUMULATE);
    case get_accumulate: return atomic(OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE);
    case compare_and_swap: return atomic(OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP);
  }
}

void CallDetails::complete_window_accesses(Id window, std::int32_t target) {
  std::erase_if(windows_[window].accesses, [&](const OpenAccess& access) {
    const bool ends = target == journal::all_targets || access.target == target;
    if (ends) at_end(record::rma_op_complete_non_blocking, window, access.id);
    return ends;
  });
}

Id CallDetails::group_of(std::vector<std::int32_t> members) {
  std::erase_if(members, [&](std::uint32_t member) { return member >= summary_.ranks; });
  const auto [group, is_new] = groups_.try_emplace(members, summary_.groups.size());
  if (is_new) summary_.groups.push_back(std::move(members));
  return group->second;
}

void CallDetails::synchronize_window(journal::Item item) {
  using journal::Sync;
  constexpr OTF2_RmaSyncLevel fully = OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;
  const auto body = item.body<journal::WindowSync>();
  const auto sync = static_cast<Sync>(item.value());
  const Id id = handles_.window(body.window);
  if (id == no_id) return;
  if (body.target != journal::all_targets &&
      !handles_.has_peer(summary_.windows[id].communicator, body.target))
    return;
  Window& window = windows_[id];
  Id& group =
      sync == Sync::open_access || sync == Sync::close_access ? window.access_group : window.exposure_group;
  const auto remote = static_cast<std::uint32_t>(body.target);  // all targets is OTF2's undefined value

  switch (sync) {
    case Sync::fence:
      at_start(record::rma_collective_begin);
      complete_window_accesses(id, body.target);
      return at_end(record::rma_collective_end, OTF2_COLLECTIVE_OP_BARRIER, fully, id,
                    OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    case Sync::free:
      at_start(record::rma_collective_begin);
      at_start(record::rma_win_destroy, id);
      return at_end(record::rma_collective_end,
                    window.allocated ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE
                                     : OTF2_COLLECTIVE_OP_DESTROY_HANDLE,
                    OTF2_RMA_SYNC_LEVEL_PROCESS, id, OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    case Sync::lock_shared: return at_start(record::rma_request_lock, id, remote, 0, OTF2_LOCK_SHARED);
    case Sync::lock_exclusive: return at_start(record::rma_request_lock, id, remote, 0, OTF2_LOCK_EXCLUSIVE);
    case Sync::unlock:
      complete_window_accesses(id, body.target);
      return at_end(record::rma_release_lock, id, remote, 0);
    case Sync::flush: return complete_window_accesses(id, body.target);
    case Sync::open_access:
    case Sync::open_exposure:
      group = group_of(item.list<std::int32_t>(sizeof body, body.member_count));
      return at_end(record::rma_group_sync, OTF2_RMA_SYNC_LEVEL_NONE, id, group);
    case Sync::close_access: complete_window_accesses(id, body.target); [[fallthrough]];
    case Sync::close_exposure:
      if (group != no_id) at_end(record::rma_group_sync, fully, id, group);
  }
}

}  // namespace mpiwhy::formats::convert
