#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <kainjow/mustache.hpp>
#include <page_files.hpp>
#include <stdexcept>

#include "analyzer/model/lines.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/cause_style.hpp"
#include "analyzer/views/render.hpp"

namespace mpiwhy::views {
namespace {

using Data = kainjow::mustache::data;

constexpr std::size_t most_table_rows = 500;
constexpr std::size_t most_unscrolled_rows = 30;
constexpr std::size_t most_warnings_on_top = 3;
constexpr std::size_t longest_unbroken_cell = 28;
constexpr std::size_t longest_text = 4000, longest_cell = 300;

// The templates escape markup; this deals with control characters and broken UTF-8.
Data shown(std::string_view text) {
  return words::harmless(text.substr(0, longest_text)) + (text.size() > longest_text ? "…" : "");
}

// Mustache looks a missing name up in the enclosing data, so "nothing" is an explicit false.
Data if_any(std::string_view text) { return text.empty() ? Data(false) : shown(text); }

Data object(std::initializer_list<std::pair<const char*, Data>> members) {
  Data data;
  for (const auto& [name, value] : members) data.set(name, value);
  return data;
}

template <typename Items, typename Convert>
Data list_of(const Items& items, Convert convert) {
  Data list(Data::type::list);
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

// Sentences mark commands and flags with `backquotes`.
Data prose(std::string_view text) {
  if (text.empty()) return false;
  Data spans(Data::type::list);
  const bool is_balanced = std::ranges::count(text, '`') % 2 == 0;
  for (bool is_code = false; !text.empty(); is_code = !is_code) {
    const std::string_view span = text.substr(0, is_balanced ? text.find('`') : text.size());
    spans.push_back(object({{"text", shown(span)}, {"is_code", is_code}}));
    text.remove_prefix(std::min(span.size() + 1, text.size()));
  }
  return object({{"spans", spans}});
}

Data paragraphs(const std::string& text) {
  std::vector<std::string> all;
  boost::split(all, text, boost::is_any_of("\n"));
  return text.empty() ? Data(false) : object({{"paragraphs", list_of(all, prose)}});
}

Data partial(const char* markup) {
  return kainjow::mustache::partial([markup] { return std::string(markup); });
}

Data across(double share) { return fmt::format("{:g}", std::round(share * 1e4) / 100); }
Data down(double pixels) { return fmt::format("{:g}", std::round(pixels * 10) / 10); }

Data class_of(Pen pen) {
  constexpr std::array names = {"fill", "thin", "thick", "halo", "dashed", "dot", "ring"};
  return names[static_cast<std::size_t>(pen)];
}

Data class_of(Side side) { return side == Side::left ? "left" : side == Side::right ? "right" : "centred"; }

// Room for the labels that stand left of the plot.
double left_margin(const Picture& picture) {
  constexpr double character_width = 7;
  std::size_t longest = 0;
  for (const Label& label : picture.labels) {
    if (label.side == Side::left && label.at.x == 0) longest = std::max(longest, label.text.size());
  }
  return 8 + character_width * static_cast<double>(longest);
}

// JSON has "<" only in strings. Before "/" or "!" it could end the element, or keep it from ending.
Data in_script(const std::string& json) {
  if (json.empty()) return false;
  return boost::replace_all_copy(boost::replace_all_copy(json, "</", "\\u003c/"), "<!", "\\u003c!");
}

Data data_of(const Picture& picture) {
  const auto box = [](const Box& shape) {
    return object({{"x", across(shape.from.x)},
                   {"y", down(shape.from.y)},
                   {"w", across(std::round(shape.to.x * 1e4) / 1e4 - std::round(shape.from.x * 1e4) / 1e4)},
                   {"h", down(std::round(shape.to.y * 10) / 10 - std::round(shape.from.y * 10) / 10)},
                   {"colour", shape.colour},
                   {"tip", if_any(shape.tip)},
                   {"inside", if_any(shape.text)}});
  };
  const auto stroke = [](const Stroke& shape) {
    return object({{"x1", across(shape.from.x)},
                   {"y1", down(shape.from.y)},
                   {"x2", across(shape.to.x)},
                   {"y2", down(shape.to.y)},
                   {"colour", shape.colour},
                   {"kind", class_of(shape.pen)}});
  };
  const auto dot = [](const Dot& shape) {
    return object({{"x", across(shape.at.x)},
                   {"y", down(shape.at.y)},
                   {"colour", shape.colour},
                   {"kind", class_of(shape.pen)},
                   {"tip", if_any(shape.tip)}});
  };
  const auto label = [](const Label& shape) {
    return object({{"x", across(shape.at.x)},
                   {"y", down(shape.at.y)},
                   {"kind", class_of(shape.side)},
                   {"text", shown(shape.text)}});
  };
  const auto key = [](const Key& entry) {
    return object({{"label", shown(entry.label)},
                   {"colour", entry.colour},
                   {"kind", class_of(entry.pen)},
                   {"figure", if_any(entry.figure)},
                   {"share", entry.share},
                   {"detail", if_any(entry.detail)}});
  };
  return object(
      {{"picture",
        object({{"caption", if_any(picture.caption)},
                {"description", shown(picture.caption.empty() ? picture.x_title : picture.caption)},
                {"x_title", if_any(picture.x_title)},
                {"y_title", if_any(picture.y_title)},
                {"height", down(picture.height)},
                {"margin", down(left_margin(picture))},
                {"width", picture.greatest_width ? down(*picture.greatest_width) : Data(false)},
                {"timeline", in_script(picture.timeline)},
                {"boxes", list_of(picture.boxes, box)},
                {"strokes", list_of(picture.strokes, stroke)},
                {"dots", list_of(picture.dots, dot)},
                {"labels", list_of(picture.labels, label)},
                {"legend", list_of(picture.legend, key)},
                {"has_details", !picture.legend.empty() && !picture.legend.front().figure.empty()}})}});
}

Data data_of(const PictureChoice& choice) {
  const auto option = [&](const auto& named) {
    Data data = data_of(named.second);
    data.set("name", shown(named.first));
    data.set("is_hidden", &named != choice.pictures.data());
    return data;
  };
  return object({{"choice", object({{"question", shown(choice.question)},
                                    {"options", list_of(choice.pictures, option)}})}});
}

Data data_of(const CauseBars& chart) { return data_of(picture_of(chart)); }

Data data_of(const Paragraph& paragraph) { return object({{"paragraph", prose(paragraph.text)}}); }

Data data_of(const Verbatim& verbatim) {
  return object({{"verbatim", object({{"lines", list_of(verbatim.lines, shown)}})}});
}

Data data_of(const Facts& facts) {
  const auto line = [](const auto& fact) {
    return object({{"name", shown(fact.first)}, {"value", shown(fact.second)}});
  };
  return object({{"facts", object({{"lines", list_of(facts.lines, line)}})}});
}

Data data_of(const Findings& list) {
  const auto item = [&](const Finding& finding) {
    return object({{"cause", std::string(name_of(finding.cause))},
                   {"seconds", fmt::format("{}", finding.seconds)},
                   {"colour", std::string(style_of(finding.cause).colour)},
                   {"name", title_of(finding)},
                   {"size", size_of(finding, list.total_seconds)},
                   {"evidence", prose(finding.evidence)},
                   {"advice", prose(finding.advice)},
                   {"details", paragraphs(finding.details)}});
  };
  return object({{"findings", object({{"items", list_of(list.findings, item)}})}});
}

Data data_of(const Table& table) {
  std::vector<bool> figures;
  Data columns(Data::type::list);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    figures.push_back(holds_figures(table, i));
    columns.push_back(
        object({{"text", shown(table.columns[i])}, {"is_figure", static_cast<bool>(figures[i])}}));
  }
  Data rows(Data::type::list);
  const std::size_t count = std::min(table.rows.size(), most_table_rows);
  for (std::size_t row = 0; row < count; ++row) {
    Data cells(Data::type::list);
    for (std::size_t i = 0; i < figures.size(); ++i) {
      const Cell cell = i < table.rows[row].size() ? table.rows[row][i] : Cell{};
      cells.push_back(object({{"text", shown(lines::shortened(cell.text, longest_cell))},
                              {"kind", if_any(figures[i]                                 ? "figure"
                                              : cell.text.size() > longest_unbroken_cell ? "lengthy"
                                                                                         : "")},
                              {"value", if_any(cell.value ? fmt::format("{}", *cell.value) : "")}}));
    }
    rows.push_back(object({{"cells", cells}}));
  }
  const std::string left_out = count < table.rows.size() ? words::number(table.rows.size() - count) : "";
  return object({{"table", object({{"columns", columns},
                                   {"rows", rows},
                                   {"long", if_any(count > most_unscrolled_rows ? words::number(count) : "")},
                                   {"left_out", if_any(left_out)}})}});
}

Data section_data(const Section& section) {
  const auto block = [](const Block& any) {
    return std::visit([](const auto& content) { return data_of(content); }, any);
  };
  return object({{"heading", if_any(section.heading)}, {"blocks", list_of(section.blocks, block)}});
}

// The pictures follow the findings and causes that they show, or else the first section.
std::vector<Section> with_pictures(std::vector<Section> sections, const std::vector<Section>& pictures) {
  std::size_t place = std::min<std::size_t>(1, sections.size());
  for (std::size_t i = 0; i < sections.size(); ++i) {
    if (sections[i].precedes_pictures) place = i + 1;
    for (const Block& block : sections[i].blocks) {
      if (std::holds_alternative<Findings>(block) || std::holds_alternative<CauseBars>(block)) place = i + 1;
    }
  }
  sections.insert(sections.begin() + static_cast<std::ptrdiff_t>(place), pictures.begin(), pictures.end());
  std::erase_if(sections, [](const Section& section) { return section.blocks.empty(); });
  return sections;
}

}  // namespace

std::string to_html(const Answer& answer) {
  const Document document = answer.document();
  auto sections =
      with_pictures(document.sections, answer.pictures ? answer.pictures() : std::vector<Section>());
  // The findings must not drown in warnings.
  std::vector<std::string> warnings = answer.warnings;
  if (warnings.size() > most_warnings_on_top) {
    Section& rest = sections.emplace_back(Section{"More warnings"});
    for (std::size_t i = most_warnings_on_top - 1; i < std::min(warnings.size(), most_table_rows); ++i)
      rest.blocks.emplace_back(Paragraph{warnings[i]});
    warnings[most_warnings_on_top - 1] =
        fmt::format("{} more; see the end of the page.", warnings.size() - most_warnings_on_top + 1);
    warnings.resize(most_warnings_on_top);
  }
  Data data = object({{"title", shown(document.title)},
                      {"verdict", shown(document.verdict)},
                      {"warnings", list_of(warnings, prose)},
                      {"style", page_files::style},
                      {"script", page_files::script},
                      {"timeline_script", page_files::timeline_script},
                      {"timeline_frame", partial(page_files::timeline)},
                      {"drawing", partial(page_files::picture)},
                      {"prose", partial(page_files::prose)}});
  data.set("sections", list_of(sections, section_data));
  kainjow::mustache::mustache page(page_files::page);
  std::string html = page.render(data);
  if (!page.is_valid()) throw std::logic_error(page.error_message());
  return html;
}

}  // namespace mpiwhy::views
