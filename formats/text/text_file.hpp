#pragma once

#include <string>
#include <string_view>

namespace mpiwhy::formats::text {

inline constexpr std::size_t most_file_bytes = 1'000'000'000;

struct TextFile {
  std::string name;
  std::string text;  // as `visible` leaves it
};

// The text as its owner sees it on screen: every line ends in \n, every kind of space is a space, boxes are
// drawn with | and -, and colour codes and other invisible characters are gone.
std::string visible(std::string_view bytes);

TextFile read_text_file(const std::string& path);

// Takes the first line off `text`.
std::string_view take_line(std::string_view& text);

}  // namespace mpiwhy::formats::text
