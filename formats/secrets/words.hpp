#pragma once

// Users mail traces, pages and folders, and a secret cannot be told by its looks. So this folder keeps of
// their text only what is known to be harmless, and puts a mask for the rest.
// The recorder runs it inside the application, so it reads neither the locale nor any file.

#include <string>
#include <string_view>
#include <vector>

namespace mpiwhy::formats::secrets {

// Stands for the rest of a word.
inline constexpr std::string_view mask = "***";

// Numbers and the field's own words, alone or in lists: 1e-6, 64x64, 8M, self,tcp, ppr:2:node.
bool is_harmless(std::string_view text);

// What follows such a name is a secret even if it looks harmless, as a PIN does.
bool names_a_secret(std::string_view name);

inline constexpr std::string_view digits = "0123456789";

// Whether it has nothing but ASCII letters, digits and the `others`.
bool is_alphanumeric(std::string_view text, std::string_view others);

// Without empty ones.
std::vector<std::string_view> pieces_of(std::string_view text, std::string_view separators = " ");

bool is_listed(std::string_view word, std::string_view list);  // parted by spaces

// With _ for other punctuation.
std::string as_upper_case_name(std::string_view text);

}  // namespace mpiwhy::formats::secrets
