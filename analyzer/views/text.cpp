#include "analyzer/views/render.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>
#include <tuple>

#include "analyzer/model/lines.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/cause_shares.hpp"

namespace mpiwhy::views {
namespace {

using lines::starts_character, lines::width_of, lines::wrapped;

constexpr std::size_t longest_bar = 20;
constexpr std::size_t narrowest_column = 24;
constexpr double smallest_share_shown = 0.0005;
constexpr std::string_view bold = "1";
constexpr std::string_view faint = "2";

// A path loses its start, and keeps its name. Any other word, such as a function's name, stays whole.
std::string shortened(const std::string& word, std::size_t width) {
  if (width_of(word) <= width || word.find('/') == std::string::npos) return word;
  std::size_t start = std::min(word.rfind('/'), word.size() - width + 3);
  while (!starts_character(word[start])) ++start;
  return start > 3 ? "..." + word.substr(start) : word;
}

std::string padded(const std::string& text, std::size_t width, bool right_aligned) {
  const std::string gap(width - std::min(width, width_of(text)), ' ');
  return right_aligned ? gap + text : text + gap;
}

// The largest first. If they are more than `rows`, the last row sums the rest.
std::vector<CauseShare> largest_shares(const CauseBars::Bar& bar, std::size_t rows) {
  std::vector<CauseShare> shares = shares_of(bar);
  std::erase_if(shares, [](const CauseShare& share) { return share.seconds == 0; });
  std::ranges::stable_sort(shares, std::greater{}, &CauseShare::seconds);
  if (shares.size() <= rows) return shares;
  CauseShare rest{{.label = "The rest"}, recorder_style};
  for (; shares.size() >= rows && !shares.empty(); shares.pop_back()) rest.seconds += shares.back().seconds;
  shares.push_back(rest);
  return shares;
}

bool has_details(const Section& section) {
  return section.is_detail || std::ranges::any_of(section.blocks, [](const Block& block) {
           const auto* list = std::get_if<Findings>(&block);
           return list != nullptr && std::ranges::any_of(list->findings, [](const Finding& one) {
                    return !one.details.empty();
                  });
         });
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
    for (const Section& section : document.sections) {
      if (style_.details || !section.is_detail) write(section);
    }
    if (!document.left_out.empty()) {
      out_ += '\n';
      wrap("", fmt::format("`--all` adds {}; `--format html` makes a page.", words::list(document.left_out)),
           faint);
    } else if (!style_.details && std::ranges::any_of(document.sections, has_details)) {
      out_ += '\n';
      wrap("", "`--all` prints the details too; `--format html` makes a page with pictures.", faint);
    }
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
  void write(const PictureChoice& /*choice*/) {}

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
      const std::string indent(lines::before_evidence);
      if (!finding.evidence.empty()) wrap(indent, finding.evidence);
      if (!finding.advice.empty()) wrap(std::string(lines::before_advice), finding.advice);
      std::istringstream details(style_.details ? finding.details : "");
      for (std::string paragraph; std::getline(details, paragraph);) {
        out_ += '\n';
        wrap(indent, paragraph);
      }
    }
  }

  void write(const CauseBars& chart) {
    double largest = 0;
    for (const CauseBars::Bar& bar : chart.bars) {
      for (const CauseShare& share : shares_of(bar)) largest = std::max(largest, std::abs(share.seconds));
    }
    for (const CauseBars::Bar& bar : chart.bars) {
      if (chart.bars.size() > 1) wrap("  ", bar.name);
      write_bars(largest_shares(bar, chart.terminal_rows), largest, chart.bars.size() > 1 ? "    " : "  ",
                 chart.bars.size() == 1);
    }
  }

  void write_bars(const std::vector<CauseShare>& shares, double largest, std::string_view indent,
                  bool explains) {
    // The columns before the bar, and the longest meaning.
    constexpr std::size_t around_label = 21, for_meaning = 39;
    double total = 0;
    bool has_gains = false;
    for (const CauseShare& share : shares) {
      total += share.seconds;
      has_gains = has_gains || share.seconds < -smallest_share_shown * largest;
    }
    std::size_t label_width = 20;
    for (const CauseShare& share : shares) label_width = std::max(label_width, share.words.label.size() + 1);
    const std::size_t before_bar = label_width + around_label;
    explains = explains && style_.width >= before_bar + for_meaning;
    const std::size_t taken = before_bar + (explains ? for_meaning : 0);
    const std::size_t room = std::clamp(style_.width, taken, taken + longest_bar) - taken;
    for (const auto& [names, style, value] : shares) {
      if (!(std::abs(value) > smallest_share_shown * largest)) continue;
      const std::string bar(std::lround(std::min(std::abs(value) / largest, 1.0) * room),
                            value < 0 ? '-' : '#');
      // Shares of a sum of gains and losses would mislead.
      const std::string figures =
          has_gains ? fmt::format("{:>9}", change_cell(value).text)
                    : fmt::format("{:>9} {:>5}", words::seconds(value), words::percent(value / total));
      line(fmt::format("{}{:<{}}{}  {}{:{}}  {}", indent, names.label, label_width, figures,
                       painted(bar, fmt::format("38;5;{}", style.terminal_colour)), "", room - bar.size(),
                       painted(std::string(explains ? names.meaning : ""), faint)));
    }
  }

  void write(const Table& table) {
    const std::size_t shown = std::min(table.rows.size(), table.terminal_rows);
    std::vector<std::vector<std::string>> grid(shown + 1, std::vector<std::string>(table.columns.size()));
    std::vector<std::size_t> widths(table.columns.size()), longest_words = widths;
    std::vector<bool> figures(table.columns.size());
    for (std::size_t column = 0; column < widths.size(); ++column) {
      figures[column] = holds_figures(table, column);
      grid[0][column] = words::harmless(table.columns[column]);
      for (std::size_t row = 0; row < shown; ++row) {
        if (column < table.rows[row].size())
          grid[row + 1][column] = words::harmless(table.rows[row][column].text);
      }
      for (const auto& row : grid) {
        widths[column] = std::max(widths[column], width_of(row[column]));
        for (const std::string& word : wrapped(row[column], 1))
          longest_words[column] =
              std::max(longest_words[column], width_of(shortened(word, narrowest_column)));
      }
    }
    fit(widths, longest_words);
    for (std::size_t row = 0; row < grid.size(); ++row)
      write_row(grid[row], widths, figures, row == 0 ? faint : "");
    if (shown < table.rows.size())
      line(fmt::format("  ... and {} more; --format html shows more",
                       words::number(table.rows.size() - shown)));
  }

  // A cell that is wider than its column goes on in the next lines, and so do the cells right of a word that
  // is.
  void write_row(const std::vector<std::string>& cells, const std::vector<std::size_t>& widths,
                 const std::vector<bool>& figures, std::string_view paint) {
    std::vector<std::string> lines;
    std::size_t left = 0;
    for (std::size_t column = 0; column < cells.size(); left += 2 + widths[column++]) {
      std::size_t at = 0;
      for (const std::string& part : wrapped(cells[column], widths[column])) {
        while (at < lines.size() && width_of(lines[at]) > left) ++at;
        if (at == lines.size()) lines.emplace_back();
        lines[at] = padded(lines[at], left + 2, false) +
                    padded(shortened(part, widths[column]), widths[column], figures[column]);
      }
    }
    for (const std::string& text : lines) line(painted(text, paint));
  }

  // Narrows the columns until the table fits: first those with most to spare beside their longest word.
  void fit(std::vector<std::size_t>& widths, const std::vector<std::size_t>& longest_words) const {
    for (std::size_t& width : widths) width = std::min(width, style_.width);
    while (std::accumulate(widths.begin(), widths.end(), 2 * widths.size()) > style_.width) {
      const auto need = [&](std::size_t i) {
        return std::tuple(widths[i] > narrowest_column, widths[i] > longest_words[i], widths[i]);
      };
      std::size_t chosen = 0;
      for (std::size_t i = 1; i < widths.size(); ++i) chosen = need(i) > need(chosen) ? i : chosen;
      if (widths[chosen] <= narrowest_column) return;
      --widths[chosen];
    }
  }

  // Later lines are indented as far as `lead` reaches.
  void wrap(std::string lead, std::string_view text, std::string_view paint = {}) {
    const std::size_t indent = width_of(lead);
    const std::size_t room = std::max(style_.width, indent + narrowest_column) - indent;
    for (const std::string& part : wrapped(words::harmless(text), room))
      line(std::exchange(lead, std::string(indent, ' ')) + painted(part, paint));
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
