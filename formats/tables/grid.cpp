#include "formats/base/statistics.hpp"
#include "formats/tables/reshaping.hpp"

#include <span>

namespace mpiwhy::formats::tables {
namespace {

// Units, a Markdown rule or a remark may stand between the header and the first row.
constexpr std::size_t most_lines_below_header = 4;

// Above columns lined up with spaces, names may have spaces of their own.
std::vector<std::string> names_in(const Record& header, char separator, std::size_t width) {
  if (separator != ' ') return header.fields;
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
    return names.size() < 2 || names.back().starts_with('(')
               ? most_columns
               : std::max(names.size(), width) - std::min(names.size(), width);
  };
  return *std::ranges::min_element(readings, {}, misfit);
}

std::size_t usual_width(const std::vector<Record>& records) {
  std::vector<std::size_t> widths;
  for (const Record& record : records) {
    if (record.is_data()) widths.push_back(record.fields.size());
  }
  return widths.empty() ? 0 : quantile(widths, 0.5);
}

bool is_row_of_units(const Record& record) {
  const auto is_unit = [](const std::string& field) {
    return seconds_in(text::trimmed(field, "()[]")) || text::contains(field, "/") ||
           text::contains(field, "mm:");
  };
  return record.numbers() == 0 && !record.is_comment && std::ranges::any_of(record.fields, is_unit);
}

void add_units(Grid& grid, const Record& units) {
  // Lined up with spaces, a lone unit belongs to the one column that can have it.
  for (std::size_t i = 0; i < grid.names.size(); ++i) {
    const bool is_lone = grid.separator == ' ' && units.fields.size() == 1;
    const std::string_view unit = text::trimmed(units.field(is_lone ? 0 : i), "()[]-");
    if (!unit.empty() && !is_layout(grid.meaning(i).role)) grid.names[i] += fmt::format(" [{}]", unit);
  }
}

struct Header {
  std::size_t index = 0;
  std::vector<std::string> names;
  std::pair<std::size_t, bool> merit;  // known names, and whether there is a name for each column
};

// Of the lines just above the row of numbers at `first_row`. A title may have a known name or two, but fewer.
std::optional<Header> header_above(const std::vector<Record>& records, std::size_t first_row, char separator,
                                   std::size_t width) {
  std::optional<Header> best;
  std::size_t lines = 0;
  for (std::size_t i = first_row; i-- > 0 && !records[i].is_data() && lines <= most_lines_below_header;) {
    const Record& record = records[i];
    if (!record.is_comment) ++lines;
    auto names = names_in(record, separator, width);
    const bool is_prose = separator == ' ' && (names.size() > width + 1 || names.size() + 3 < width);
    const bool is_rule = record.text.find_first_not_of("|-:=+ ") == std::string::npos && !record.text.empty();
    const std::size_t known = std::ranges::count_if(names, has_role);
    const bool has_size =
        std::ranges::any_of(names, [](const auto& name) { return is_layout(meaning_of(name).role); });
    const std::pair merit = {has_size ? known : std::min<std::size_t>(known, 1),
                             separator == ' ' ? names.size() == width : names.size() >= width};
    if (names.size() < 2 || is_prose || is_rule || (record.is_comment && merit.first == 0)) continue;
    if (!best || merit > best->merit || (merit == best->merit && is_row_of_units(records[best->index])))
      best = {i, std::move(names), merit};
  }
  return best;
}

// Details above the table, such as "Exported,2024,12", may be rows of numbers too.
std::optional<Header> header_of(const std::vector<Record>& records, char separator, std::size_t width) {
  std::optional<Header> best;
  bool is_first = true;
  for (std::size_t i = 0; i < records.size() && !(best && best->merit.first >= 2); ++i) {
    if (!records[i].is_data()) continue;
    auto header = header_above(records, i, separator, width);
    if (header && (best ? header->merit > best->merit : is_first || header->merit.first > 0))
      best = std::move(header);
    is_first = false;
  }
  return best;
}

// Headings may be numbers too: "ranks,128,256" or "mesh,1 rank,2 ranks".
std::optional<Header> header_with_numbers(std::span<const Record> records, std::size_t at, char separator) {
  if (at == records.size()) return std::nullopt;
  const auto below = std::ranges::find_if(records.subspan(at + 1), &Record::is_data);
  const auto is_label = [](const std::string& field) {
    return !starts_with_number(field) && has_role(field);
  };
  if (below == records.end() || std::ranges::any_of(below->fields, is_label)) return std::nullopt;
  Header header{at, names_in(records[at], separator, below->fields.size())};
  // A corner such as "mesh \ ranks" says what the other headings count.
  if (const std::string corner = header.names[0]; text::contains(corner, "\\")) {
    for (std::string& name : header.names) name += ' ' + corner.substr(corner.find('\\') + 1);
    header.names[0] = text::trimmed(corner.substr(0, corner.find('\\')));
  }
  Grid grid{.names = header.names};
  const bool is_size_first =
      is_layout(grid.meaning(0).role) && !grid.meaning(0).number && below->numbers() == below->fields.size();
  return is_size_first || stack_sizes(grid) ? std::optional(header) : std::nullopt;
}

Grid grid_of(std::vector<Record> records, char separator, std::string_view text) {
  const std::size_t width = usual_width(records);
  Grid grid{separator, 0, std::vector<std::string>(width)};
  std::size_t first_row = std::ranges::find_if(records, &Record::is_data) - records.begin();
  auto header = header_of(records, separator, width);
  if (const auto other = header_with_numbers(records, first_row, separator)) header = other;
  if (header) {
    grid.header_line = records[header->index].line;
    grid.names = std::move(header->names);
    first_row = header->index + 1;
    if (is_row_of_units(records[first_row])) add_units(grid, records[first_row++]);
  }
  std::copy_if(std::move_iterator(records.begin() + first_row), std::move_iterator(records.end()),
               std::back_inserter(grid.rows), [](const Record& row) { return !row.is_comment; });
  for (std::size_t line = 1; line < grid.header_line; ++line)
    grid.title += text::lower_case(text::take_line(text)) + '\n';
  return grid;
}

// People line columns up with as many tabs as it takes.
void merge_tabs(Grid& grid) {
  const auto filled = [](const std::vector<std::string>& fields) {
    return fields.size() - std::ranges::count(fields, "");
  };
  const auto is_full = [&](const Record& row) {
    return !row.is_data() || filled(row.fields) == filled(grid.names);
  };
  if (grid.separator != '\t' || grid.names.empty() || grid.names[0].empty() ||
      !std::ranges::all_of(grid.rows, is_full))
    return;
  std::erase(grid.names, "");
  for (Record& row : grid.rows) std::erase(row.fields, "");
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
    for (Record& row : grid.rows) {
      row.fields.resize(std::max(row.fields.size(), grid.names.size()));
      const std::size_t at = std::min(row.fields[column].find_first_of("xX*"), row.fields[column].size());
      row.fields.insert(row.fields.begin() + std::ssize(grid.names),
                        std::string(text::trimmed(row.fields[column].substr(at), " xX*")));
      row.fields[column].resize(at);
    }
    grid.names[column] = first;
    grid.names.push_back(second);
    return;
  }
}

// The right separator puts counts below a name for the job's size, and leaves most rows with several numbers.
std::tuple<bool, std::size_t, bool> merit_of(const Grid& grid) {
  std::vector<std::size_t> sizes;
  for (std::size_t i = 0; i < grid.names.size(); ++i) {
    if (is_layout(grid.meaning(i).role)) sizes.push_back(i);
  }
  const std::size_t rows = std::ranges::count_if(grid.rows, [&](const Record& row) {
    const auto is_count = [](std::string_view field) { return count_in(field).has_value(); };
    const auto is_size = [&](std::size_t i) { return is_count(row.field(i)); };
    return row.is_data() &&
           (sizes.empty() ? std::ranges::any_of(row.fields, is_count) : std::ranges::any_of(sizes, is_size));
  });
  return {!sizes.empty() && rows > 0, rows, grid.header_line != 0};
}

}  // namespace

std::size_t Grid::column(std::string_view any_of) const {
  const auto is_one = [&](const std::string& name) { return text::is_among(text::lower_case(name), any_of); };
  return std::ranges::find_if(names, is_one) - names.begin();
}

Grid find_grid(const text::TextFile& file, const Choices& choices) {
  constexpr std::size_t most_lines = 200'000;
  if (file.text.size() > most_table_bytes ||
      static_cast<std::size_t>(std::ranges::count(file.text, '\n')) > most_lines)
    throw InputError(file.name, fmt::format("a table may have {} MB and {} lines at most",
                                            most_table_bytes / 1'000'000, most_lines));
  Grid best;
  auto best_merit = merit_of(best);
  std::size_t unclosed_line = 0;
  const auto is_better = [&](std::vector<Record> records, char separator, bool needs_sizes) {
    Grid grid = grid_of(std::move(records), separator, file.text);
    merge_tabs(grid);
    stack_sizes(grid);
    split_products(grid);
    const auto merit = merit_of(grid);
    if (merit <= best_merit || (needs_sizes && !std::get<0>(merit))) return false;
    best = std::move(grid);
    best_merit = merit;
    return true;
  };
  std::vector<std::vector<Record>> turned;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    if (separator != ' ' && !text::contains(file.text, {&separator, 1})) continue;
    Records found = split_records(file.text, separator);
    if (std::get<1>(best_merit) == 0 && found.unclosed_line != 0) unclosed_line = found.unclosed_line;
    turned.push_back(transposed(found.records));
    if (separator == ' ' && is_better(cut_at_rule(found.records), '|', true))
      unclosed_line = 0;
    else if (is_better(std::move(found.records), separator, false))
      unclosed_line = found.unclosed_line;
  }
  if (!std::get<0>(best_merit) && is_better(from_labels(file.text), '|', true)) unclosed_line = 0;
  for (std::vector<Record>& records : turned) {
    if (!std::get<0>(best_merit) && is_better(std::move(records), ',', true)) unclosed_line = 0;
  }
  std::tie(best.file, best.choices) = std::tie(file.name, choices);
  if (unclosed_line != 0) best.refuse(unclosed_line, "a quotation starts in this row and never ends");
  if (std::get<1>(best_merit) == 0)
    throw InputError(file.name,
                     "holds no table of timings. It needs a header such as 'ranks,seconds' and a row of "
                     "numbers per run, saved as CSV or plain text");
  if (best.names.size() > most_columns) best.refuse(best.header_line, "more than {} columns", most_columns);
  return best;
}

}  // namespace mpiwhy::formats::tables
