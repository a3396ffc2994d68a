#include "analyzer/wording/six_lines.hpp"

namespace mpiwhy::wording {
namespace {

std::size_t height_of(std::string_view lead, const std::string& text) {
  std::size_t height = 0;
  for (const std::string& line : lines::wrapped(words::harmless(text), lines::usual_width - lead.size()))
    height += lines::height_of(std::string(lead) + line, lines::usual_width);
  return height;
}

bool fits(const Sentences& text) {
  constexpr std::size_t heading = 1;
  return heading + height_of(lines::before_evidence, text.evidence) +
             height_of(lines::before_advice, text.advice) <=
         lines::per_finding;
}

Sentences with_what_fits(Sentences text, const Draft& draft) {
  if (Sentences more{text.evidence, phrases::joined({text.advice, draft.saving})}; fits(more))
    text = std::move(more);
  for (const std::string& remark : draft.remarks) {
    if (Sentences more{phrases::joined({text.evidence, remark}), text.advice}; fits(more))
      text = std::move(more);
  }
  return text;
}

}  // namespace

Sentences in_six_lines(const std::function<Draft(std::size_t)>& draft) {
  constexpr std::array<std::size_t, 4> name_widths = {64, 40, 24, 16};
  for (const bool with_evidence : {true, false}) {
    for (const std::size_t width : name_widths) {
      const Draft one = draft(width);
      const Sentences text{phrases::joined({with_evidence ? one.evidence : "", one.place}), one.advice};
      if (fits(text)) return with_what_fits(text, one);
    }
  }
  const Draft narrowest = draft(name_widths.back());
  return {narrowest.place, narrowest.advice};
}

}  // namespace mpiwhy::wording
