#include "formats/text/text_file.hpp"

#include <fmt/format.h>
#include <uniconv.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::text {
namespace {

constexpr std::pair<std::string_view, std::string_view> look_alikes[] = {
    {"\r\r\n", "\n"}, {"\r\n", "\n"},  {"\r", "\n"},   {"\u00a0", " "}, {"\u2002", " "}, {"\u2003", " "},
    {"\u2009", " "},  {"\u202f", " "}, {"\u200b", ""}, {"\ufeff", ""},  {"\u2212", "-"}, {"\u00d7", "x"}};

// How many bytes at the start of `text` are shown as something else, and as what.
std::pair<std::size_t, std::string_view> shown_as(std::string_view text) {
  if (text[0] == '\0') return {1, ""};  // ranks that share a file over NFS leave runs of these in it
  if (text.starts_with("\x1b["))
    return {std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1, ""};
  if (const std::string_view drawn = text.substr(0, 3);
      drawn.size() == 3 && drawn >= "\u2500" && drawn <= "\u257f") {
    const auto is_in = [&](std::string_view characters) {
      return characters.find(drawn) != std::string::npos;
    };
    return {drawn.size(), is_in("│┃║┆┇┊┋╎╏") ? "|" : "-"};
  }
  for (const auto& [bytes, shown] : look_alikes) {
    if (text.starts_with(bytes)) return {bytes.size(), shown};
  }
  return {1, text.substr(0, 1)};
}

}  // namespace

std::string visible(std::string_view bytes) {
  // Without UTF-16's mark, the library takes UTF-8 or else Latin-1, which has Windows-1252's letters and
  // signs.
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::size_t size = 0;
  const std::unique_ptr<std::uint8_t, decltype(&std::free)> decoded(
      u8_conv_from_encoding(is_utf16 ? "UTF-16" : "autodetect_utf8", iconveh_question_mark, bytes.data(),
                            bytes.size(), nullptr, nullptr, &size),
      std::free);
  if (!decoded) throw std::system_error(errno, std::generic_category(), "the text cannot be decoded");
  const std::string_view text(reinterpret_cast<const char*>(decoded.get()), size);
  std::string shown;
  shown.reserve(size);
  for (std::size_t at = 0; at < size;) {
    const auto [length, as] = text[at] >= ' ' && text[at] <= '~'
                                  ? std::pair(std::size_t{1}, text.substr(at, 1))
                                  : shown_as(text.substr(at));
    shown += as;
    at += length;
  }
  return shown;
}

TextFile read_text_file(const std::string& path) {
  std::error_code no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  const std::string too_large = fmt::format("is larger than the limit of {} MB", most_file_bytes / 1'000'000);
  if (!no_size && size > most_file_bytes) throw InputError(path, too_large);
  if (std::filesystem::is_directory(path, no_size)) throw InputError(path, "is a folder, not a text file");
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()) || file.gcount() > 0) {
    if (bytes.size() + file.gcount() > most_file_bytes) throw InputError(path, too_large);
    bytes.append(block.data(), file.gcount());
  }
  if (!file.eof()) throw InputError(path, fmt::format("cannot be read: {}", std::strerror(errno)));
  if (bytes.empty()) throw InputError(path, "is empty");
  return {path, visible(bytes)};
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace mpiwhy::formats::text
