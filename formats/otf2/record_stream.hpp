#pragma once

// Decodes an event file of mpiwhy's own archives, and steps over what a later release added to it. Through
// the library, decoding was half of a report's work. tests/formats/otf2 holds the result to the library's.
// Of other tools' files, it decodes only the records that are newer than the library.

#include <array>
#include <cstring>
#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "formats/archive/event_records.hpp"
#include "formats/otf2/id_map.hpp"
#include "formats/otf2/input_file.hpp"

namespace mpiwhy::formats::otf2 {

// Records that only other tools write. Those of matched probes are from OTF2 3.2.
namespace foreign_code {
inline constexpr std::uint8_t buffer_flush = 10;
inline constexpr std::uint8_t mpi_probe = 89, mpi_mrecv = 90, mpi_imrecv_request = 91, mpi_imrecv = 92;
}  // namespace foreign_code

struct Attribute {
  OTF2_AttributeRef id;
  OTF2_AttributeValue value;
};

// What a location's own definitions say of its events.
struct LocalDefinitions {
  struct ClockOffset {
    OTF2_TimeStamp time;
    std::int64_t offset;
  };
  std::array<IdMap, OTF2_MAPPING_MAX> mappings;
  std::vector<ClockOffset> clock_offsets;
};

// Of one of mpiwhy's own archives. The library would clear a whole chunk for each such file, which is
// mostly a few bytes long. Throws InputError.
LocalDefinitions decode_local_definitions(std::filesystem::path file, std::size_t chunk_bytes);

// Any bytes are safe. Throws InputError.
class RecordStream {
 public:
  RecordStream(std::filesystem::path file, std::size_t chunk_bytes, const LocalDefinitions& local);

  // Moves to the next event; false at the end.
  bool advance() {
    attribute_count_ = 0;
    if (record_end_ != nullptr) next_ = record_end_;
    for (;;) {
      if (next_ >= chunk_end_) damaged();
      code_ = *next_++;
      if (code_ == record::timestamp_code) {
        std::memcpy(&time_, next_, sizeof time_);
        next_ += sizeof time_;
        if (local_.clock_offsets.size() > 1) correct_time();
      } else if (code_ == record::attributes_code) {
        read_attributes();
      } else if (code_ >= foreign_code::buffer_flush) {
        break;
      } else if (code_ == record::end_of_file_code) {
        return false;
      } else {
        read_chunk();
      }
    }
    record_end_ = nullptr;
    if (record::has_length(code_)) record_end_ = read_length();
    return true;
  }

  // Moves to the next record of a file of definitions; false at the end.
  bool next_definition();

  std::uint8_t code() const { return code_; }
  OTF2_TimeStamp time() const { return time_; }
  std::span<const Attribute> attributes() const { return {attributes_.data(), attribute_count_}; }

  // The event's fields, in their order. One without a length must be read to its end.
  std::uint8_t byte() { return *next_++; }
  std::uint64_t u64() {
    static constexpr std::array<std::uint64_t, 9> masks = {
        0,           0xff,           0xffff,           0xff'ffff,
        0xffff'ffff, 0xff'ffff'ffff, 0xffff'ffff'ffff, 0xff'ffff'ffff'ffff,
        UINT64_MAX};
    const std::size_t length = *next_++;
    if (length >= masks.size()) [[unlikely]] {
      if (length != UINT8_MAX) damaged();
      return UINT64_MAX;
    }
    std::uint64_t bits = 0;
    std::memcpy(&bits, next_, sizeof bits);
    next_ += length;
    return bits & masks[length];
  }
  std::uint32_t u32() { return u64(); }
  std::uint32_t id(OTF2_MappingType type) {
    const std::uint32_t own = u32();
    return local_.mappings[type].find(own).value_or(own);
  }

  std::uint64_t fixed(std::size_t bytes) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, std::exchange(next_, next_ + bytes), bytes);
    return bits;
  }
  // Of a record with a length. Only a few fields are safe to read past it.
  bool is_within_record() const { return next_ <= record_end_; }

  [[noreturn, gnu::noinline]] void damaged() const;

 private:
  // Returns the record's end.
  const std::uint8_t* read_length() {
    std::uint64_t length = *next_++;
    if (length == record::long_length_mark) [[unlikely]]
      length = std::min(fixed(sizeof length), std::uint64_t{chunk_bytes_});
    return next_ + std::min<std::ptrdiff_t>(length, chunk_end_ - next_);
  }
  void read_attributes() {
    read_length();
    attribute_count_ = u32();
    if (attribute_count_ > attributes_.size()) damaged();
    for (Attribute& attribute : std::span(attributes_).first(attribute_count_)) {
      if (next_ >= chunk_end_) damaged();
      attribute.id = u32();
      const OTF2_Type type = byte();
      attribute.value.uint64 =
          type == OTF2_TYPE_SOURCE_CODE_LOCATION ? id(OTF2_MAPPING_SOURCE_CODE_LOCATION) : other_value(type);
    }
  }
  [[gnu::noinline]] std::uint64_t other_value(OTF2_Type type);
  [[gnu::noinline]] void read_chunk();
  [[gnu::noinline]] void correct_time();

  InputFile file_;
  std::uint64_t bytes_read_ = 0;
  const LocalDefinitions& local_;
  std::size_t chunk_bytes_;
  std::vector<std::uint8_t> chunk_;
  const std::uint8_t* next_ = nullptr;
  const std::uint8_t* record_end_ = nullptr;
  const std::uint8_t* chunk_end_ = nullptr;
  std::uint8_t code_ = 0;
  OTF2_TimeStamp time_ = 0;
  std::size_t stretch_ = 0;                 // between this clock offset and the next
  std::array<Attribute, 1024> attributes_;  // OTF2's own limit
  std::size_t attribute_count_ = 0;
};

}  // namespace mpiwhy::formats::otf2
