#pragma once

// How much of a terminal a text takes. The text view breaks lines with this, and whoever must fit a number of
// lines measures with it.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace mpiwhy::lines {

inline constexpr std::size_t usual_width = 100;
inline constexpr std::size_t per_screen = 45;
inline constexpr std::size_t per_finding = 6;  // with its heading

// What a terminal puts before these.
inline constexpr std::string_view before_evidence = "     ";
inline constexpr std::string_view before_advice = "     Advice: ";
inline constexpr std::string_view before_warning = "mpiwhy: warning: ";

// For a name that is not to be shortened.
inline constexpr std::size_t any_width = std::string::npos;

inline bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }
std::size_t width_of(std::string_view text);

// A word, which may be a path or a flag, is never split.
std::vector<std::string> wrapped(std::string_view text, std::size_t room);

// The lines that a terminal needs for a text, if it breaks those that are too long itself.
std::size_t height_of(std::string_view text, std::size_t width);

// A name that is wider loses its middle: "nid001...cluster.org".
std::string shortened(std::string_view name, std::size_t width);

}  // namespace mpiwhy::lines
