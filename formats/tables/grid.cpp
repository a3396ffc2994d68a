#include "formats/tables/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "formats/base/input_error.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/names.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::formats::tables {
namespace {

// Units, a Markdown rule or a remark may stand between the header and the first row.
constexpr std::size_t most_lines_below_header = 4;

std::size_t numbers_in(const Record& record) {
  return std::ranges::count_if(record.fields,
                               [](const std::string& field) { return starts_with_number(field); });
}

bool is_data(const Record& record) { return !record.is_comment && numbers_in(record) >= 2; }

std::size_t known_names(const std::vector<std::string>& names) {
  return std::ranges::count_if(names,
                               [](const std::string& name) { return meaning_of(name).role != Role::none; });
}

// Above columns lined up with spaces, names may have spaces of their own.
std::vector<std::string> names_above_spaced_rows(const Record& header, std::size_t width) {
  std::string line(text::trimmed(header.text, " \t#/"));
  const auto split_at = [&](std::string_view separators) {
    std::vector<std::string> names;
    for (const std::string_view piece : text::split(line, separators)) {
      if (!text::trimmed(piece).empty()) names.emplace_back(text::trimmed(piece, " \t\""));
    }
    return names;
  };
  std::vector<std::vector<std::string>> readings = {split_at("|"), split_at("\t,;")};
  for (std::size_t at = 0; (at = line.find("  ", at)) != std::string::npos;) line[at] = '\t';
  readings.insert(readings.end(), {split_at("\t"), names_among(header.fields), header.fields});
  std::erase(readings.back(), "#");
  const auto misfit = [&](const auto& names) {
    return names.size() < 2 ? most_columns : std::max(names.size(), width) - std::min(names.size(), width);
  };
  return *std::ranges::min_element(readings, {}, misfit);
}

std::size_t usual_width(const std::vector<Record>& records) {
  std::vector<std::size_t> widths;
  for (const Record& record : records) {
    if (is_data(record)) widths.push_back(record.fields.size());
  }
  std::ranges::sort(widths);
  return widths.empty() ? 0 : widths[(widths.size() - 1) / 2];
}

bool is_row_of_units(const Record& record) {
  const auto is_unit = [](const std::string& field) {
    return seconds_in(text::trimmed(field, "()[]")) || text::contains(field, "/") ||
           text::contains(field, "mm:");
  };
  return numbers_in(record) == 0 && !record.is_comment && std::ranges::any_of(record.fields, is_unit);
}

void add_units(Grid& grid, const Record& units) {
  // Lined up with spaces, a lone unit belongs to the one column that can have it.
  for (std::size_t i = 0; i < grid.names.size(); ++i) {
    const bool is_lone = grid.separator == ' ' && units.fields.size() == 1;
    const std::string_view unit = text::trimmed(units.field(is_lone ? 0 : i), "()[]-");
    if (!unit.empty() && !is_layout(meaning_of(grid.names[i]).role))
      grid.names[i] += fmt::format(" [{}]", unit);
  }
}

// The header is the line with the most known names that has numbers below it; a title may have one or two.
Grid grid_of(std::vector<Record> records, char separator) {
  Grid grid{separator};
  const std::size_t width = usual_width(records);
  const std::size_t first_data = std::ranges::find_if(records, is_data) - records.begin();
  std::size_t first_row = first_data;
  std::tuple<std::size_t, bool> best = {0, false};
  std::size_t next_data = 0;
  for (std::size_t i = 0; i < records.size() && (std::get<0>(best) < 2 || i < next_data); ++i) {
    while (next_data < records.size() && (next_data <= i || !is_data(records[next_data]))) ++next_data;
    if (next_data == records.size()) break;
    const auto is_remark = [](const Record& record) { return record.is_comment; };
    if (is_data(records[i]) || next_data - i > 100) continue;
    if (next_data - i - 1 - std::count_if(&records[i + 1], &records[next_data], is_remark) >
        most_lines_below_header)
      continue;
    auto names = separator == ' ' ? names_above_spaced_rows(records[i], width) : records[i].fields;
    const bool fits = separator == ' ' ? names.size() == width : names.size() >= width;
    if (names.size() < 2 || (separator == ' ' && (names.size() > width + 1 || names.size() + 3 < width)))
      continue;
    const std::tuple score = {known_names(names), fits};
    if (score < best ||
        (score == best && grid.header_line != 0 &&
         (is_row_of_units(records[i]) || records[i].text.find_first_not_of("|-:=+ ") == std::string::npos ||
          i > first_data)))
      continue;
    if (std::get<0>(score) == 0 && (i > first_data || records[i].is_comment)) continue;
    best = score;
    grid.header_line = records[i].line;
    grid.names = std::move(names);
    first_row = i + 1;
  }
  if (grid.header_line == 0) grid.names.resize(width);
  if (grid.header_line != 0 && is_row_of_units(records[first_row])) add_units(grid, records[first_row++]);
  for (std::size_t i = first_row; i < records.size(); ++i) {
    if (!records[i].is_comment) grid.rows.push_back(std::move(records[i]));
  }
  return grid;
}

// Some tables run across the page: "cores,1,2,4" above "time,40,21,11".
std::vector<Record> transposed(const std::vector<Record>& records) {
  std::vector<Record> turned;
  std::size_t rows = 0;
  for (const Record& record : records) {
    if (!is_data(record) || starts_with_number(record.field(0))) continue;
    if (++rows > most_columns) return {};
    turned.resize(std::max(turned.size(), record.fields.size()), {record.line});
    for (std::size_t i = 0; i < turned.size(); ++i) {
      turned[i].fields.resize(rows - 1);
      turned[i].fields.emplace_back(record.field(i));
    }
  }
  return turned;
}

// "nodes x cores" above "2x4" becomes two columns.
void split_products(Grid& grid) {
  for (std::size_t column = 0; column < grid.names.size(); ++column) {
    const std::string name = text::lower_case(grid.names[column]);
    const std::size_t times = name.find(" x ");
    if (times == std::string::npos) continue;
    const std::string first = name.substr(0, times);
    std::string second = name.substr(times + 3);
    const Role second_role = meaning_of(second).role;
    if (!is_layout(meaning_of(first).role) || !is_layout(second_role)) continue;
    if (meaning_of(first).role == Role::nodes && (second_role == Role::ranks || second_role == Role::cores))
      second += " per node";
    const auto after = static_cast<std::ptrdiff_t>(column) + 1;
    grid.names[column] = first;
    grid.names.insert(grid.names.begin() + after, second);
    for (Record& row : grid.rows) {
      if (column >= row.fields.size()) continue;
      const std::string cell = row.fields[column];
      const std::size_t at = std::min(cell.find_first_of("xX*"), cell.size());
      row.fields[column].resize(at);
      row.fields.insert(row.fields.begin() + after, std::string(text::trimmed(cell.substr(at), " xX*")));
    }
    return;
  }
}

// The right separator puts counts below a name for the job's size, and leaves most rows with several numbers.
std::tuple<bool, std::size_t, bool> merit_of(const Grid& grid) {
  std::vector<std::size_t> sizes;
  for (std::size_t i = 0; i < grid.names.size(); ++i) {
    if (is_layout(meaning_of(grid.names[i]).role)) sizes.push_back(i);
  }
  const auto has_size = [&](const Record& row) {
    if (sizes.empty())
      return std::ranges::any_of(row.fields,
                                 [](const std::string& field) { return count_in(field).has_value(); });
    return std::ranges::any_of(sizes, [&](std::size_t i) { return count_in(row.field(i)).has_value(); });
  };
  const std::size_t rows =
      std::ranges::count_if(grid.rows, [&](const Record& row) { return is_data(row) && has_size(row); });
  return {!sizes.empty() && rows > 0, rows, grid.header_line != 0};
}

}  // namespace

Grid find_grid(const text::TextFile& file) {
  constexpr std::size_t most_lines = 200'000;
  if (file.text.size() > most_table_bytes ||
      static_cast<std::size_t>(std::ranges::count(file.text, '\n')) > most_lines)
    throw InputError(file.name, fmt::format("a table may have {} MB and {} lines at most",
                                            most_table_bytes / 1'000'000, most_lines));
  Grid best;
  auto best_merit = merit_of(best);
  std::size_t unclosed_line = 0;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    if (separator != ' ' && !text::contains(file.text, {&separator, 1})) continue;
    Records found = split_records(file.text, separator);
    if (std::get<1>(best_merit) == 0 && found.unclosed_line != 0) unclosed_line = found.unclosed_line;
    for (std::vector<Record> turned = transposed(found.records); auto* records : {&found.records, &turned}) {
      Grid grid = grid_of(std::move(*records), records == &turned ? ',' : separator);
      split_products(grid);
      const auto merit = merit_of(grid);
      if (merit <= best_merit || (records == &turned && (std::get<0>(best_merit) || !std::get<0>(merit))))
        continue;
      best = std::move(grid);
      best_merit = merit;
      unclosed_line = found.unclosed_line;
    }
  }
  if (unclosed_line != 0)
    throw InputError(file.name, unclosed_line, "a quotation starts in this row and never ends");
  if (std::get<1>(best_merit) == 0) {
    throw InputError(
        file.name,
        "holds no table of timings. It needs a header such as 'ranks,seconds' and a row of numbers "
        "per run, saved as CSV or plain text");
  }
  if (best.names.size() > most_columns)
    throw InputError(file.name, best.header_line, fmt::format("more than {} columns", most_columns));
  return best;
}

}  // namespace mpiwhy::formats::tables
