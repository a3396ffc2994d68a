#pragma once

// Encodes one location's OTF2 events. Through the library's own writer this step alone cost more than
// recording the calls did. A test holds every record here to the library's bytes.

#include <otf2/otf2.h>

#include <bit>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/archive/event_records.hpp"

namespace mpiwhy::formats::convert {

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
    std::uint8_t* const body = at += record::has_length(kind.code);
    ((at = encode(at, fields)), ...);
    if (record::has_length(kind.code)) body[-1] = at - body;
    next_ = at;
  }
  void put_program_begin(OTF2_TimeStamp time, OTF2_StringRef name);
  // At most 16 values, and one attribute.
  [[gnu::noinline]] void put_metric(OTF2_TimeStamp time, OTF2_MetricRef metric,
                                    std::span<const std::uint64_t> values,
                                    std::span<const EventAttribute> attributes = {});

  // For a second source of events. It is asked to put those that are earlier than each time to come, and
  // returns the time of its next one.
  using Interleaved = std::function<OTF2_TimeStamp(OTF2_TimeStamp before)>;
  void interleave(Interleaved source) {
    interleaved_ = std::move(source);
    next_interleaved_ = 0;
  }

  std::uint64_t event_count() const { return events_; }
  void close();

 private:
  static constexpr std::size_t largest_event = 224;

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
    *at = record::attributes_code;
    std::uint8_t* const body = at + 2;
    at = encode(body, attributes.size());
    for (const EventAttribute& attribute : attributes)
      at = encode(encode(encode(at, attribute.id), attribute.type), attribute.value);
    body[-1] = at - body;
    return at;
  }

  [[gnu::always_inline]] std::uint8_t* begin_event(OTF2_TimeStamp time) {
    if (time > next_interleaved_) [[unlikely]]
      put_interleaved(time);
    if (next_ > limit_) next_chunk();
    ++events_;
    if (time == time_) return next_;
    std::uint8_t* const at = next_;
    time_ = time;
    *at = record::timestamp_code;
    std::memcpy(at + 1, &time, sizeof time);
    return at + 1 + sizeof time;
  }

  [[gnu::noinline]] void put_interleaved(OTF2_TimeStamp before);
  void begin_chunk();
  [[gnu::noinline]] void next_chunk();
  void write_chunk(std::size_t bytes);

  std::string path_;
  std::vector<std::uint8_t> chunk_;
  std::uint8_t* next_ = nullptr;
  std::uint8_t* limit_;
  std::uint64_t events_ = 0;
  std::uint64_t first_in_chunk_ = 1;
  OTF2_TimeStamp time_ = OTF2_UNDEFINED_TIMESTAMP;
  Interleaved interleaved_;
  OTF2_TimeStamp next_interleaved_ = OTF2_UNDEFINED_TIMESTAMP;
};

}  // namespace mpiwhy::formats::convert
