#include "formats/otf2/record_stream.hpp"

#include <cmath>

#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::otf2 {

RecordStream::RecordStream(std::filesystem::path file, std::size_t chunk_bytes, const LocalDefinitions& local)
    : path_(std::move(file)),
      file_(path_, std::ios::binary),
      local_(local),
      chunk_bytes_(std::min<std::size_t>(chunk_bytes, std::filesystem::file_size(path_))) {
  // A record's fields are read unchecked, so the last one may run on into this much: a metric with 255
  // values.
  constexpr std::size_t longest_record = 4096;
  chunk_.resize(chunk_bytes_ + longest_record);
  read_chunk();
}

void RecordStream::read_chunk() {
  if (code_ != record::end_of_chunk_code) damaged();
  file_.read(reinterpret_cast<char*>(chunk_.data()), static_cast<std::streamsize>(chunk_bytes_));
  if (file_.gcount() == 0 || chunk_[0] != record::chunk_code || chunk_[1] != record::little_endian_mark)
    damaged();
  next_ = chunk_.data() + record::chunk_header_bytes;
  chunk_end_ = chunk_.data() + file_.gcount();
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

void RecordStream::damaged() const { throw InputError(path_, "damaged OTF2 data: a record makes no sense"); }

}  // namespace mpiwhy::formats::otf2
