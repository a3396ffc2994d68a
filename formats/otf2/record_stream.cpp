#include "formats/otf2/record_stream.hpp"

#include <cmath>

#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::otf2 {

namespace {

// The first kinds of definition; lower codes frame the chunks.
constexpr std::uint8_t mapping_table_code = 5, clock_offset_code = 6;

void decode_mapping(RecordStream& in, LocalDefinitions& found) {
  const OTF2_MappingType type = in.byte();
  const std::uint64_t size = in.u64();
  const OTF2_IdMapMode mode = in.byte();
  if (mode != OTF2_ID_MAP_DENSE && mode != OTF2_ID_MAP_SPARSE) in.damaged();
  if (type >= found.mappings.size()) return;
  for (std::uint64_t i = 0; i < size && in.is_within_record(); ++i) {
    const std::uint64_t own = mode == OTF2_ID_MAP_SPARSE ? in.u64() : i;
    found.mappings[type].set(own, in.u64());
  }
}

void decode_clock_offset(RecordStream& in, LocalDefinitions& found) {
  const OTF2_TimeStamp time = in.fixed(sizeof time);
  if (!found.clock_offsets.empty() && time <= found.clock_offsets.back().time) in.damaged();
  found.clock_offsets.push_back({time, static_cast<std::int64_t>(in.u64())});
}

}  // namespace

LocalDefinitions decode_local_definitions(std::filesystem::path file, std::size_t chunk_bytes) {
  LocalDefinitions found;
  for (RecordStream in(std::move(file), chunk_bytes, found); in.next_definition();) {
    if (in.code() == mapping_table_code) decode_mapping(in, found);
    if (in.code() == clock_offset_code) decode_clock_offset(in, found);
    if (!in.is_within_record()) in.damaged();
  }
  return found;
}

RecordStream::RecordStream(std::filesystem::path file, std::size_t chunk_bytes, const LocalDefinitions& local)
    : file_(std::move(file)), local_(local), chunk_bytes_(std::min<std::size_t>(chunk_bytes, file_.size())) {
  // A record's fields are read unchecked, so the last one may run on into this much: a metric with 255
  // values.
  constexpr std::size_t longest_record = 4096;
  chunk_.resize(chunk_bytes_ + longest_record);
  read_chunk();
}

void RecordStream::read_chunk() {
  if (code_ != record::end_of_chunk_code) damaged();
  const std::size_t count = file_.read(bytes_read_, {chunk_.data(), chunk_bytes_});
  if (bytes_read_ == 0) file_.require_whole({chunk_.data(), count});
  bytes_read_ += count;
  if (count == 0 || chunk_[0] != record::chunk_code || chunk_[1] != record::little_endian_mark) damaged();
  next_ = chunk_.data() + record::chunk_header_bytes;
  chunk_end_ = chunk_.data() + count;
}

bool RecordStream::next_definition() {
  if (record_end_ != nullptr) next_ = record_end_;
  for (;; read_chunk()) {
    if (next_ >= chunk_end_) damaged();
    code_ = *next_++;
    if (code_ == record::end_of_file_code) return false;
    if (code_ >= mapping_table_code) break;
  }
  record_end_ = read_length();
  return true;
}

std::uint64_t RecordStream::other_value(OTF2_Type type) {
  switch (type) {
    case OTF2_TYPE_STRING: return id(OTF2_MAPPING_STRING);
    case OTF2_TYPE_COMM: return id(OTF2_MAPPING_COMM);
    case OTF2_TYPE_UINT8:
    case OTF2_TYPE_INT8: return fixed(1);
    case OTF2_TYPE_UINT16:
    case OTF2_TYPE_INT16: return fixed(2);
    case OTF2_TYPE_FLOAT: return fixed(4);
    case OTF2_TYPE_DOUBLE: return fixed(8);
    default: return u64();
  }
}

// Along the line between the two offsets around it, or the two nearest.
void RecordStream::correct_time() {
  const auto& offsets = local_.clock_offsets;
  while (stretch_ + 2 < offsets.size() && time_ > offsets[stretch_ + 1].time) ++stretch_;
  const auto& [from, to] = std::tie(offsets[stretch_], offsets[stretch_ + 1]);
  const auto between = [](std::uint64_t earlier, std::uint64_t later) {
    return static_cast<double>(static_cast<std::int64_t>(later - earlier));
  };
  const double slope = between(from.offset, to.offset) / between(from.time, to.time);
  time_ += static_cast<std::uint64_t>(from.offset) + std::llrint(slope * between(from.time, time_));
}

void RecordStream::damaged() const {
  throw InputError(file_.path(), "damaged OTF2 data: a record makes no sense");
}

}  // namespace mpiwhy::formats::otf2
