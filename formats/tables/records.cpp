#include "formats/tables/records.hpp"

#include <csv.h>

#include <algorithm>
#include <new>
#include <utility>

#include "formats/tables/cells.hpp"
#include "formats/tables/timings.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::formats::tables {
namespace {

// "#N/A" and "#DIV/0!" are a spreadsheet's errors, not comments.
bool starts_comment(std::string_view field) {
  return (field.starts_with('#') && !is_spreadsheet_error(field)) || field.starts_with("//");
}

// "8.5", "sec" becomes "8.5 sec", and "2", "x", "4" becomes "2x4". An empty word stands for a wider gap.
void attach_units(std::vector<std::string>& words) {
  std::vector<std::string> fields;
  bool joins_next = false, is_apart = false;
  for (const std::string& word : words) {
    const bool follows_gap = std::exchange(is_apart, word.empty() || word == "|");
    if (is_apart) continue;
    const bool follows_number = !fields.empty() && text::has_digit(fields.back().substr(0, 1));
    const bool is_unit = follows_number && text::has_digit(fields.back().substr(fields.back().size() - 1)) &&
                         !text::has_digit(word) && (seconds_in(word) || text::contains(word, "/")) &&
                         text::lower_case(word) != "n/a" && !starts_comment(word);
    if (joins_next || (follows_number && word == "x")) {
      fields.back() += word;
      joins_next = !joins_next;
    } else if (is_unit) {
      fields.back().append(" ").append(word);
    } else {
      if (follows_gap) fields.emplace_back();
      fields.push_back(word);
    }
  }
  join_times(fields);
  std::erase(words = fields, "");
}

class Splitter {
 public:
  explicit Splitter(char separator) : separator_(separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, 1 << 16);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  Records split(std::string_view rest) {
    for (std::size_t number = 1; !rest.empty(); ++number) {
      const std::string_view line = text::take_line(rest);
      if (record_.line == 0) record_ = {number, {}, false, line};
      std::string bytes(line);
      if (separator_ == ' ') std::ranges::replace(bytes, '\t', ' ');
      const bool is_blank = text::trimmed(bytes).empty() && record_.line == number;
      bytes += '\n';
      if (csv_parse(&parser_, bytes.data(), bytes.size(), add_field, end_record, this) != bytes.size())
        throw std::bad_alloc();
      // Only a spreadsheet's quoted field goes on in the next line; a comment's quotation mark is just text.
      if (separator_ == ' ' || starts_comment(text::trimmed(record_.text)))
        csv_fini(&parser_, add_field, end_record, this);
      if (is_blank) record_ = {};
    }
    result_.unclosed_line = record_.line;
    return std::move(result_);
  }

 private:
  static void add_field(void* bytes, std::size_t size, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    const std::string_view field = text::trimmed({static_cast<const char*>(bytes), size}, " \t\n*`");
    auto& fields = splitter.record_.fields;
    const bool widens_gap =
        splitter.separator_ == ' ' && field.empty() && (fields.empty() || fields.back().empty());
    if (fields.size() <= 2 * most_columns && !widens_gap) fields.emplace_back(field);
  }

  static void end_record(int /*terminator*/, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    Record record = std::exchange(splitter.record_, {});
    auto& fields = record.fields;
    record.is_comment = starts_comment(record.field(0));
    if (splitter.separator_ == ' ') {
      attach_units(fields);
      if (!record.is_comment && text::has_digit(record.text))
        fields.erase(std::ranges::find_if(fields, starts_comment), fields.end());
    }
    if (splitter.separator_ == '|' && !fields.empty() && text::trimmed(record.text).starts_with('|'))
      fields.erase(fields.begin());
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    if (!fields.empty()) splitter.result_.records.push_back(std::move(record));
  }

  char separator_;
  csv_parser parser_{};
  Record record_;
  Records result_;
};

}  // namespace

std::size_t Record::numbers() const { return std::ranges::count_if(fields, starts_with_number); }

Records split_records(std::string_view text, char separator) { return Splitter(separator).split(text); }

}  // namespace mpiwhy::formats::tables
