#include "formats/tables/reshaping.hpp"

#include <utility>

namespace mpiwhy::formats::tables {
namespace {

// A number's name stands before it, or else after it, or else is its unit.
std::vector<std::pair<std::string, std::string>> labelled_numbers(const Record& line) {
  std::vector<std::pair<std::string, std::string>> found;
  std::string name;
  for (std::size_t i = 0; i < line.fields.size() && !line.is_comment; ++i) {
    const std::string& word = line.fields[i];
    if (!starts_with_number(word)) {
      const bool ends_phrase = text::is_among(text::lower_case(word), "on with for using at and");
      name = ends_phrase ? "" : name.append(name.empty() ? "" : " ").append(word);
      continue;
    }
    const Reading reading = reading_in(word, '.').value_or(Reading{});
    if (!has_role(name) && reading.unit_seconds) name = "time";
    if (!has_role(name) && has_role(reading.other_unit)) name = reading.other_unit;
    if (!has_role(name) && has_role(line.field(i + 1))) name = line.fields[++i];
    if (!name.empty()) found.emplace_back(text::lower_case(std::exchange(name, "")), word);
  }
  if (std::ranges::none_of(found, [](const auto& pair) { return has_role(pair.first); })) found.clear();
  return found;
}

}  // namespace

std::vector<Record> cut_at_rule(const std::vector<Record>& records) {
  const auto rule = std::ranges::find_if(records, [](const Record& record) {
    return record.fields.size() > 1 && record.text.find_first_not_of("- ") == std::string::npos;
  });
  if (rule == records.end() || rule == records.begin() || rule->fields.size() > most_columns) return {};
  const std::vector<std::string_view> columns = text::split(rule->text);
  std::vector<Record> cut;
  for (auto record = rule - 1; record != records.end(); ++record) {
    Record row{record->line, {}, record->is_comment, record->text};
    std::size_t words = 0;
    for (const std::string_view dashes : columns) {
      const auto start = static_cast<std::size_t>(dashes.data() - rule->text.data());
      if (start >= row.text.size()) break;
      words +=
          text::split(row.fields.emplace_back(text::trimmed(row.text.substr(start, dashes.size())))).size();
    }
    const bool fits = row.fields.size() > 1 && text::split(row.text).size() == words &&
                      std::ranges::all_of(columns, [&](std::string_view dashes) {
                        const std::size_t gap = dashes.data() - rule->text.data() + dashes.size();
                        return gap >= row.text.size() || row.text[gap] == ' ';
                      });
    if (!fits && (record < rule || record->is_data())) return {};
    if (fits) cut.push_back(std::move(row));
  }
  return cut;
}

std::vector<Record> from_labels(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_in_number =
        i > 0 && text::has_digit({&text[i - 1], 1}) && text::has_digit({&text[i + 1], 1});
    if (text::contains("=;>", {&text[i], 1}) || (text::contains(":,", {&text[i], 1}) && !is_in_number))
      text[i] = text[i] == ',' && text[i + 1] == ' ' ? '\0' : ' ';
  }
  std::erase(text, '\0');  // a wider gap would part "2 hours, 10 minutes"
  std::vector<Record> table(1);
  for (const Record& line : split_records(text, ' ').records) {
    for (const auto& [name, number] : labelled_numbers(line)) {
      std::vector<std::string>& names = table[0].fields;
      // "1 node" and "2 nodes" are one column.
      const auto stem = [](std::string_view word) { return text::trimmed(word, "s"); };
      const std::size_t column = std::ranges::find(names, stem(name), stem) - names.begin();
      if (column == most_columns) return {};
      if (column == names.size()) names.push_back(name);
      if (table.size() == 1 || !table.back().field(column).empty()) table.push_back({line.line});
      table.back().fields.resize(std::max(table.back().fields.size(), column + 1));
      table.back().fields[column] = number;
    }
  }
  const auto measures = [](const std::string& name) { return is_measure(meaning_of(name).role); };
  if (std::ranges::count_if(table, &Record::is_data) < 2 || std::ranges::none_of(table[0].fields, measures))
    return {};
  table[0].line = table[1].line;
  return table;
}

std::vector<Record> transposed(const std::vector<Record>& records) {
  std::vector<Record> turned;
  std::size_t rows = 0;
  for (const Record& record : records) {
    if (!record.is_data() || starts_with_number(record.field(0))) continue;
    if (++rows > most_columns) return {};
    turned.resize(std::max(turned.size(), record.fields.size()), {record.line});
    for (std::size_t i = 0; i < turned.size(); ++i) {
      turned[i].fields.resize(rows - 1);
      turned[i].fields.emplace_back(record.field(i));
    }
  }
  return turned;
}

bool stack_sizes(Grid& grid) {
  std::vector<std::size_t> sizes, others;
  for (std::size_t i = 0; i < grid.names.size(); ++i)
    (is_layout(grid.meaning(i).role) && grid.meaning(i).number ? sizes : others).push_back(i);
  const auto role_of = [&](std::size_t i) { return grid.meaning(i).role; };
  if (sizes.size() < 2 || std::ranges::count(sizes, role_of(sizes[0]), role_of) != std::ssize(sizes) ||
      sizes.size() * grid.names.size() * grid.rows.size() > most_table_bytes)
    return false;
  const auto stacked = [&](const Record& row, std::string size, std::string_view result) {
    Record one{row.line};
    for (const std::size_t i : others) one.fields.emplace_back(row.field(i));
    one.fields.insert(one.fields.end(), {std::move(size), std::string(result)});
    return one;
  };
  for (const Record& row : std::exchange(grid.rows, {})) {
    for (const std::size_t i : sizes) {
      if (row.numbers() > 0)
        grid.rows.push_back(stacked(row, std::to_string(grid.meaning(i).number.value_or(0)), row.field(i)));
    }
  }
  // Only the title can say what the results are.
  const Role said = meaning_of(grid.title).role;
  const std::string size(text::trimmed(grid.names[sizes[0]], "0123456789 =:"));
  grid.names = stacked({0, grid.names}, size,
                       said == Role::time   ? "time"
                       : said == Role::rate ? "rate"
                                            : "result")
                   .fields;
  return true;
}

}  // namespace mpiwhy::formats::tables
