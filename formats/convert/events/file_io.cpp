#include "formats/convert/events/call_details.hpp"

namespace mpiwhy::formats::convert {

void CallDetails::open_file(journal::Item item) {
  const Id file = handles_.define_file(item.body<journal::Opened>(), item.text(sizeof(journal::Opened)));
  if (file == no_id) return;
  const std::uint64_t flags = item.value();
  const OTF2_IoAccessMode mode = !(flags & journal::file_writes)  ? OTF2_IO_ACCESS_MODE_READ_ONLY
                                 : !(flags & journal::file_reads) ? OTF2_IO_ACCESS_MODE_WRITE_ONLY
                                                                  : OTF2_IO_ACCESS_MODE_READ_WRITE;
  at_end(record::io_create_handle, file, mode,
         flags & journal::file_creates ? OTF2_IO_CREATION_FLAG_CREATE : OTF2_IO_CREATION_FLAG_NONE,
         OTF2_IO_STATUS_FLAG_NONE);
}

void CallDetails::close_file(Handle file) {
  if (const Id id = handles_.file(file); id != no_id) at_end(record::io_destroy_handle, id);
}

// The operation's `sent` is what was asked for, and its `received` what was moved.
void CallDetails::add_file_access(journal::Item item) {
  const auto access = item.body<journal::FileAccess>();
  if (const Id file = handles_.file(access.file); file != no_id) {
    operations_.add({item.kind(), static_cast<std::uint8_t>(item.value()), false, file, 0, 0,
                     access.requested, access.transferred});
  }
}

void CallDetails::begin_file_access(const Operation& operation, bool blocking) {
  OTF2_IoOperationFlag flags = blocking ? OTF2_IO_OPERATION_FLAG_NONE : OTF2_IO_OPERATION_FLAG_NON_BLOCKING;
  if (operation.code & journal::file_collective) flags |= OTF2_IO_OPERATION_FLAG_COLLECTIVE;
  at_start(record::io_operation_begin, operation.object,
           operation.code & journal::file_writes ? OTF2_IO_OPERATION_MODE_WRITE : OTF2_IO_OPERATION_MODE_READ,
           flags, operation.sent, operation.id);
  if (!blocking) at_end(record::io_operation_issued, operation.object, operation.id);
}

}  // namespace mpiwhy::formats::convert
