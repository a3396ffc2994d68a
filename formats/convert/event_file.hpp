#pragma once

// Encodes one location's OTF2 events. Through the library's own writer this step alone cost more than
// recording the calls did. A test holds every record here to the library's bytes.

#include <otf2/otf2.h>

#include <bit>
#include <cstdio>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace mpiwhy::formats::convert {

// A kind of event. Its fields are the parameters of the library's function for it.
template <class... Fields>
struct Record {
  std::uint8_t code;
  OTF2_ErrorCode (*in_library)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, Fields...);
  bool has_length = true;  // OTF2's oldest records with one field have none
};
template <class... Fields>
Record(int, OTF2_ErrorCode (*)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, Fields...), bool = true)
    -> Record<Fields...>;

namespace record {
inline constexpr Record measurement_on_off{11, OTF2_EvtWriter_MeasurementOnOff};
inline constexpr Record enter{12, OTF2_EvtWriter_Enter, false};
inline constexpr Record leave{13, OTF2_EvtWriter_Leave, false};
inline constexpr Record mpi_send{14, OTF2_EvtWriter_MpiSend};
inline constexpr Record mpi_isend{15, OTF2_EvtWriter_MpiIsend};
inline constexpr Record mpi_isend_complete{16, OTF2_EvtWriter_MpiIsendComplete, false};
inline constexpr Record mpi_irecv_request{17, OTF2_EvtWriter_MpiIrecvRequest, false};
inline constexpr Record mpi_recv{18, OTF2_EvtWriter_MpiRecv};
inline constexpr Record mpi_irecv{19, OTF2_EvtWriter_MpiIrecv};
inline constexpr Record mpi_request_cancelled{21, OTF2_EvtWriter_MpiRequestCancelled, false};
inline constexpr Record mpi_collective_begin{22, OTF2_EvtWriter_MpiCollectiveBegin};
inline constexpr Record mpi_collective_end{23, OTF2_EvtWriter_MpiCollectiveEnd};
inline constexpr Record rma_win_create{35, OTF2_EvtWriter_RmaWinCreate};
inline constexpr Record rma_win_destroy{36, OTF2_EvtWriter_RmaWinDestroy};
inline constexpr Record rma_collective_begin{37, OTF2_EvtWriter_RmaCollectiveBegin};
inline constexpr Record rma_collective_end{38, OTF2_EvtWriter_RmaCollectiveEnd};
inline constexpr Record rma_group_sync{39, OTF2_EvtWriter_RmaGroupSync};
inline constexpr Record rma_request_lock{40, OTF2_EvtWriter_RmaRequestLock};
inline constexpr Record rma_release_lock{43, OTF2_EvtWriter_RmaReleaseLock};
inline constexpr Record rma_put{46, OTF2_EvtWriter_RmaPut};
inline constexpr Record rma_get{47, OTF2_EvtWriter_RmaGet};
inline constexpr Record rma_atomic{48, OTF2_EvtWriter_RmaAtomic};
inline constexpr Record rma_op_complete_non_blocking{50, OTF2_EvtWriter_RmaOpCompleteNonBlocking};
inline constexpr Record io_create_handle{69, OTF2_EvtWriter_IoCreateHandle};
inline constexpr Record io_destroy_handle{70, OTF2_EvtWriter_IoDestroyHandle};
inline constexpr Record io_operation_begin{75, OTF2_EvtWriter_IoOperationBegin};
inline constexpr Record io_operation_issued{77, OTF2_EvtWriter_IoOperationIssued};
inline constexpr Record io_operation_complete{78, OTF2_EvtWriter_IoOperationComplete};
inline constexpr Record program_end{84, OTF2_EvtWriter_ProgramEnd};
inline constexpr Record non_blocking_collective_request{85, OTF2_EvtWriter_NonBlockingCollectiveRequest};
inline constexpr Record non_blocking_collective_complete{86, OTF2_EvtWriter_NonBlockingCollectiveComplete};
}  // namespace record

struct EventAttribute {
  OTF2_AttributeRef id;
  OTF2_Type type;
  std::uint64_t value;
};

// Times must not go backwards. Every failure throws InputError.
class EventFile {
 public:
  static constexpr std::size_t chunk_bytes = OTF2_CHUNK_SIZE_MIN;

  explicit EventFile(std::string path);

  template <class... Fields>
  [[gnu::always_inline]] void put(const Record<Fields...>& kind, OTF2_TimeStamp time,
                                  std::type_identity_t<Fields>... fields) {
    put_with({}, kind, time, fields...);
  }
  // At most three attributes.
  template <class... Fields>
  [[gnu::always_inline]] void put_with(std::span<const EventAttribute> attributes,
                                       const Record<Fields...>& kind, OTF2_TimeStamp time,
                                       std::type_identity_t<Fields>... fields) {
    std::uint8_t* at = begin_event(time);
    if (!attributes.empty()) at = encode_attributes(at, attributes);
    *at++ = kind.code;
    std::uint8_t* const body = at += kind.has_length;
    ((at = encode(at, fields)), ...);
    if (kind.has_length) body[-1] = at - body;
    next_ = at;
  }
  void put_program_begin(OTF2_TimeStamp time, OTF2_StringRef name);
  // At most eight values.
  [[gnu::noinline]] void put_metric(OTF2_TimeStamp time, OTF2_MetricRef metric,
                                    std::span<const std::uint64_t> values);

  std::uint64_t event_count() const { return events_; }
  void close();

 private:
  static constexpr std::size_t largest_event = 160;
  static constexpr std::uint8_t timestamp_code = 5;
  static constexpr std::uint8_t attributes_code = 6;

  // A number is its length and then its low bytes. It may scribble on the eight bytes after them.
  template <class Number>
  [[gnu::always_inline]] static std::uint8_t* encode(std::uint8_t* at, Number number) {
    if (sizeof number == 1 || number == static_cast<Number>(-1)) {
      *at = static_cast<std::uint8_t>(number);
      return at + 1;
    }
    const auto bits = static_cast<std::uint64_t>(number);
    const unsigned length = bits < 256 ? bits != 0 : (std::bit_width(bits) + 7) / 8;
    *at = length;
    std::memcpy(at + 1, &bits, sizeof bits);
    return at + 1 + length;
  }

  [[gnu::always_inline]] static std::uint8_t* encode_attributes(std::uint8_t* at,
                                                                std::span<const EventAttribute> attributes) {
    *at = attributes_code;
    std::uint8_t* const body = at + 2;
    at = encode(body, attributes.size());
    for (const EventAttribute& attribute : attributes)
      at = encode(encode(encode(at, attribute.id), attribute.type), attribute.value);
    body[-1] = at - body;
    return at;
  }

  [[gnu::always_inline]] std::uint8_t* begin_event(OTF2_TimeStamp time) {
    if (next_ > limit_) next_chunk();
    ++events_;
    if (time == time_) return next_;
    std::uint8_t* const at = next_;
    time_ = time;
    *at = timestamp_code;
    std::memcpy(at + 1, &time, sizeof time);
    return at + 1 + sizeof time;
  }

  void begin_chunk();
  [[gnu::noinline]] void next_chunk();
  void write_chunk(std::size_t bytes);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<std::uint8_t> chunk_;
  std::uint8_t* next_ = nullptr;
  std::uint8_t* limit_;
  std::uint64_t events_ = 0;
  std::uint64_t first_in_chunk_ = 1;
  OTF2_TimeStamp time_ = OTF2_UNDEFINED_TIMESTAMP;
};

}  // namespace mpiwhy::formats::convert
