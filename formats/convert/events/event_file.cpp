#include "formats/convert/events/event_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::convert {

EventFile::EventFile(std::string path)
    : path_(std::move(path)), chunk_(chunk_bytes), limit_(chunk_.data() + chunk_bytes - largest_event) {
  begin_chunk();
}

void EventFile::put_program_begin(OTF2_TimeStamp time, OTF2_StringRef name) {
  constexpr Record<OTF2_StringRef, std::uint32_t> with_no_arguments{record::program_begin_code, nullptr};
  put(with_no_arguments, time, name, 0);
}

void EventFile::put_metric(OTF2_TimeStamp time, OTF2_MetricRef metric, std::span<const std::uint64_t> values,
                           std::span<const EventAttribute> attributes) {
  std::uint8_t* at = begin_event(time);
  if (!attributes.empty()) at = encode_attributes(at, attributes);
  *at = record::metric_code;
  std::uint8_t* const body = at + 2;
  at = encode(encode(body, metric), static_cast<std::uint8_t>(values.size()));
  for (const std::uint64_t value : values) at = encode(encode(at, OTF2_Type{OTF2_TYPE_UINT64}), value);
  body[-1] = at - body;
  next_ = at;
}

void EventFile::put_interleaved(OTF2_TimeStamp before) {
  next_interleaved_ = OTF2_UNDEFINED_TIMESTAMP;  // the source comes back here
  next_interleaved_ = interleaved_(before);
}

void EventFile::begin_chunk() {
  next_ = chunk_.data() + record::chunk_header_bytes;
  first_in_chunk_ = events_ + 1;
  time_ = OTF2_UNDEFINED_TIMESTAMP;  // each chunk states its time anew
}

void EventFile::next_chunk() {
  std::fill(next_, chunk_.data() + chunk_bytes, 0);
  write_chunk(chunk_bytes);
  begin_chunk();
}

void EventFile::write_chunk(std::size_t bytes) {
  chunk_[0] = record::chunk_code;
  chunk_[1] = record::little_endian_mark;
  std::memcpy(&chunk_[2], &first_in_chunk_, sizeof first_in_chunk_);
  std::memcpy(&chunk_[2 + sizeof first_in_chunk_], &events_, sizeof events_);
  // A rank may have more threads than we may have open files.
  std::ofstream file(path_, std::ios::binary | (first_in_chunk_ == 1 ? std::ios::trunc : std::ios::app));
  file.write(reinterpret_cast<const char*>(chunk_.data()), static_cast<std::streamsize>(bytes));
  file.close();
  if (!file) throw InputError(path_, std::strerror(errno));
}

void EventFile::close() {
  *next_++ = record::end_of_file_code;
  *next_++ = record::end_of_buffer_code;
  write_chunk(next_ - chunk_.data());
}

}  // namespace mpiwhy::formats::convert
