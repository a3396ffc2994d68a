#pragma once

// Hashes that come out the same in every process and release, since ranks use them to agree without talking.

#include <cstdint>
#include <string_view>

namespace mpiwhy::formats::journal {

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ hash >> 31) * 0xbf58476d1ce4e5b9 + value + 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

// Where a key belongs in a table of 2^bits places. One multiplication, as it is asked on every call.
constexpr std::uint64_t home_place(std::uint64_t key, unsigned bits) {
  return key * 0x9e3779b97f4a7c15 >> (64 - bits);
}

constexpr std::uint64_t hash_text(std::string_view text) {
  std::uint64_t hash = 0;
  for (const char letter : text) hash = mix(hash, static_cast<unsigned char>(letter));
  return hash;
}

}  // namespace mpiwhy::formats::journal
