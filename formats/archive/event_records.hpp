#pragma once

// The OTF2 event records that mpiwhy's own archives hold, and the bytes that frame them.

#include <otf2/otf2.h>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace mpiwhy::formats {

static_assert(std::endian::native == std::endian::little);

// A kind of event. Its fields are the parameters of the library's function for it.
template <class... Fields>
struct Record {
  std::uint8_t code;
  OTF2_ErrorCode (*in_library)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, Fields...);
};
template <class... Fields>
Record(int, OTF2_ErrorCode (*)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, Fields...))
    -> Record<Fields...>;

namespace record {
inline constexpr Record measurement_on_off{11, OTF2_EvtWriter_MeasurementOnOff};
inline constexpr Record enter{12, OTF2_EvtWriter_Enter};
inline constexpr Record leave{13, OTF2_EvtWriter_Leave};
inline constexpr Record mpi_send{14, OTF2_EvtWriter_MpiSend};
inline constexpr Record mpi_isend{15, OTF2_EvtWriter_MpiIsend};
inline constexpr Record mpi_isend_complete{16, OTF2_EvtWriter_MpiIsendComplete};
inline constexpr Record mpi_irecv_request{17, OTF2_EvtWriter_MpiIrecvRequest};
inline constexpr Record mpi_recv{18, OTF2_EvtWriter_MpiRecv};
inline constexpr Record mpi_irecv{19, OTF2_EvtWriter_MpiIrecv};
inline constexpr Record mpi_request_cancelled{21, OTF2_EvtWriter_MpiRequestCancelled};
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

// A chunk begins with these two bytes and the numbers of its first and last event. Zeros fill its end.
inline constexpr std::uint8_t chunk_code = 3;
inline constexpr std::uint8_t little_endian_mark = 0x42;
inline constexpr std::size_t chunk_header_bytes = 18;
inline constexpr std::uint8_t end_of_file_code = 2;
inline constexpr std::uint8_t end_of_buffer_code = 1;
inline constexpr std::uint8_t metric_code = 31;
inline constexpr std::uint8_t program_begin_code = 83;
inline constexpr std::uint8_t end_of_chunk_code = 0;
inline constexpr std::uint8_t timestamp_code = 5;
inline constexpr std::uint8_t attributes_code = 6;

inline constexpr std::uint8_t long_length_mark = 255;  // the length follows in eight bytes

// OTF2's oldest records with one field have none: ours, then MpiRequestTest, OmpFork and three of OpenMP's
// tasks.
constexpr bool has_length(std::uint8_t code) {
  constexpr std::uint32_t without = 1U << enter.code | 1U << leave.code | 1U << mpi_isend_complete.code |
                                    1U << mpi_irecv_request.code | 1U << mpi_request_cancelled.code |
                                    1U << 20 | 1U << 24 | 7U << 28;
  return code >= 32 || (without >> code & 1U) == 0;
}

}  // namespace record

}  // namespace mpiwhy::formats
