#include "analyzer/views/render.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/model/words.hpp"
#include "analyzer/views/cause_style.hpp"

namespace mpiwhy::views {
namespace {

constexpr std::size_t longest_bar = 40;
constexpr std::size_t narrowest_cut_column = 24;
constexpr double smallest_share_shown = 0.0005;
constexpr std::string_view bold = "1";
constexpr std::string_view faint = "2";

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }

std::size_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

// Cuts the middle out: a call site ends in its file and line, and a path in its name.
std::string cut_to(const std::string& text, std::size_t width) {
  const std::size_t length = width_of(text);
  if (length <= width) return text;
  const auto offset_of = [&](std::size_t character) {
    std::size_t offset = 0;
    for (std::size_t seen = 0; !starts_character(text[offset]) || seen++ < character;) ++offset;
    return offset;
  };
  const std::size_t head = (width - 3) / 3;
  return text.substr(0, offset_of(head)) + "..." + text.substr(offset_of(length - (width - 3 - head)));
}

// A command in `backquotes` counts as one word if it fits a line, so that it can be copied.
std::size_t end_of_word(std::string_view text, std::size_t start, std::size_t room) {
  const auto next_space = [&](std::size_t from) { return std::min(text.find(' ', from), text.size()); };
  const std::size_t end = next_space(start);
  const std::string_view word = text.substr(start, end - start);
  if (!word.starts_with('`') && !word.starts_with("(`")) return end;
  const std::size_t closing = text.substr(0, start + room).find('`', text.find('`', start) + 1);
  return closing != std::string::npos && next_space(closing) - start <= room ? next_space(closing) : end;
}

std::string padded(const std::string& text, std::size_t width, bool right_aligned) {
  const std::string gap(width - std::min(width, width_of(text)), ' ');
  return right_aligned ? gap + text : text + gap;
}

class TextWriter {
 public:
  explicit TextWriter(const TextStyle& style) : style_(style) {}

  std::string write(const Document& document) {
    wrap("", document.title, bold);
    if (!document.verdict.empty()) {
      out_ += '\n';
      wrap("", document.verdict, bold);
    }
    for (const Section& section : document.sections) write(section);
    return std::move(out_);
  }

 private:
  void write(const Section& section) {
    bool first = true;
    for (const Block& block : section.blocks) {
      if (std::holds_alternative<Picture>(block)) continue;
      out_ += '\n';
      if (first && !section.heading.empty()) wrap("", section.heading, bold);
      first = false;
      std::visit([this](const auto& content) { write(content); }, block);
    }
  }

  void write(const Picture& /*picture*/) {}

  void write(const Paragraph& paragraph) { wrap("  ", paragraph.text); }

  void write(const Verbatim& verbatim) {
    for (const std::string& text : verbatim.lines) line("    " + words::harmless(text));
  }

  void write(const Facts& facts) {
    std::size_t width = 0;
    for (const auto& [name, value] : facts.lines) width = std::max(width, width_of(words::harmless(name)));
    for (const auto& [name, value] : facts.lines)
      wrap("  " + padded(words::harmless(name), width + 2, false), value);
  }

  void write(const Findings& list) {
    for (std::size_t i = 0; i < list.findings.size(); ++i) {
      const Finding& finding = list.findings[i];
      if (i > 0) out_ += '\n';
      wrap(fmt::format("  {}. ", i + 1), title_of(finding) + ": " + size_of(finding, list.total_seconds),
           bold);
      wrap("     ", finding.evidence);
      if (!finding.advice.empty()) wrap("     Advice: ", finding.advice);
    }
  }

  void write(const CauseBars& chart) {
    double largest = 0;
    for (const auto& [name, causes] : chart.bars) {
      for (const auto& value : causes.values) largest = std::max(largest, std::abs(value.value_or(0)));
    }
    for (const auto& [name, causes] : chart.bars) {
      if (chart.bars.size() > 1) wrap("  ", name);
      write_bars(causes, largest, chart.bars.size() > 1 ? "    " : "  ");
    }
  }

  void write_bars(const CauseSeconds& causes, double largest, std::string_view indent) {
    auto order = all_causes;
    std::ranges::stable_sort(order, std::greater{}, [&](Cause cause) { return causes.or_zero(cause); });
    double total = 0;
    bool has_gains = false;
    for (const auto& value : causes.values) {
      total += value.value_or(0);
      has_gains = has_gains || value.value_or(0) < -smallest_share_shown * largest;
    }
    const std::size_t room = std::clamp<std::size_t>(style_.width, 52, 44 + longest_bar) - 44;
    for (const Cause cause : order) {
      const double value = causes.or_zero(cause);
      if (!(std::abs(value) > smallest_share_shown * largest)) continue;
      const std::string bar(std::lround(std::abs(value) / largest * room), value < 0 ? '-' : '#');
      // Shares of a sum of gains and losses would mislead.
      const std::string figures =
          has_gains ? fmt::format("{:>9}", change_cell(value).text)
                    : fmt::format("{:>9} {:>5}", words::seconds(value), words::percent(value / total));
      line(fmt::format("{}{:<20}{}  {}", indent, words_of(cause).label, figures,
                       painted(bar, fmt::format("38;5;{}", style_of(cause).terminal_colour))));
    }
  }

  void write(const Table& table) {
    const std::size_t shown = std::min(table.rows.size(), table.terminal_rows);
    std::vector<std::vector<std::string>> grid(shown + 1, std::vector<std::string>(table.columns.size()));
    std::vector<std::size_t> widths(table.columns.size());
    std::vector<bool> figures(table.columns.size());
    for (std::size_t column = 0; column < widths.size(); ++column) {
      figures[column] = holds_figures(table, column);
      grid[0][column] = words::harmless(table.columns[column]);
      for (std::size_t row = 0; row < shown; ++row) {
        if (column < table.rows[row].size())
          grid[row + 1][column] = words::harmless(table.rows[row][column].text);
      }
      for (const auto& row : grid) widths[column] = std::max(widths[column], width_of(row[column]));
    }
    fit(widths);
    for (std::size_t row = 0; row < grid.size(); ++row) {
      std::string text;
      for (std::size_t column = 0; column < widths.size(); ++column)
        text += "  " + padded(cut_to(grid[row][column], widths[column]), widths[column], figures[column]);
      line(row == 0 ? painted(text, faint) : text);
    }
    if (shown < table.rows.size())
      line(fmt::format("  ... and {} more; --format html shows more",
                       words::number(table.rows.size() - shown)));
  }

  // Narrows the widest columns until the table fits, or until nothing is left that can be cut.
  void fit(std::vector<std::size_t>& widths) const {
    while (std::accumulate(widths.begin(), widths.end(), 2 * widths.size()) > style_.width) {
      std::size_t& widest = *std::ranges::max_element(widths);
      if (widest <= narrowest_cut_column) return;
      widest = std::min(widest - 1, style_.width);
    }
  }

  // Later lines are indented as far as `lead` reaches. A word, which may be a path or a flag, is never split.
  void wrap(std::string lead, std::string_view text, std::string_view paint = {}) {
    const std::size_t indent = width_of(lead);
    const std::size_t room = std::max(style_.width, indent + narrowest_cut_column) - indent;
    const std::string safe = words::harmless(text);
    std::string current;
    for (std::size_t start = 0; start < safe.size();) {
      const std::size_t end = end_of_word(safe, start, room);
      const std::string word = safe.substr(start, end - start);
      if (!current.empty() && width_of(current) + 1 + width_of(word) > room) {
        line(std::exchange(lead, std::string(indent, ' ')) + painted(current, paint));
        current.clear();
      }
      current += current.empty() ? word : " " + word;
      start = end + 1;
    }
    line(lead + painted(current, paint));
  }

  std::string painted(const std::string& text, std::string_view paint) const {
    return style_.colour && !paint.empty() && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", paint, text)
                                                            : text;
  }

  void line(std::string_view text) {
    out_ += text.substr(0, text.find_last_not_of(' ') + 1);
    out_ += '\n';
  }

  TextStyle style_;
  std::string out_;
};

}  // namespace

std::string to_text(const Document& document, const TextStyle& style) {
  return TextWriter(style).write(document);
}

}  // namespace mpiwhy::views
