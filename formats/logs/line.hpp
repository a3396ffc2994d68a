#pragma once

// One line of a log, less what launchers, mail programs, Markdown and spreadsheets have put around it.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/log.hpp"

namespace mpiwhy::formats::logs {

class Line {
 public:
  Line() = default;
  Line(std::size_t number, std::string_view text);

  std::size_t number() const { return number_; }
  // Lower case, with single spaces between words and at both ends.
  const std::string& text() const { return text_; }
  const std::vector<std::string>& words() const { return words_; }
  // How many of the first words are labels, such as "0:", "[1,0]<stdout>:" or a time of day.
  std::size_t labels() const { return labels_; }

  bool is_comment() const { return is_comment_; }

  bool has(std::string_view phrase) const { return text_.find(phrase) != std::string::npos; }
  // The word that follows or precedes a phrase of whole words, in its own letter case; empty if there is
  // none.
  std::string_view after(std::string_view phrase) const;
  std::string_view before(std::string_view phrase) const;

  // The numbers that the line starts with, after its labels.
  std::vector<Figure> figures() const;

 private:
  std::optional<std::size_t> position_of(std::string_view phrase) const;

  std::size_t number_ = 0;
  std::string text_;
  std::vector<std::string> words_;
  std::size_t labels_ = 0;
  bool is_comment_ = false;
};

std::optional<Figure> to_figure(std::string_view word);

}  // namespace mpiwhy::formats::logs
