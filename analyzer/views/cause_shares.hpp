#pragma once

#include "analyzer/views/cause_style.hpp"
#include "analyzer/views/document.hpp"

namespace mpiwhy::views {

struct CauseShare {
  CauseWords words;
  CauseStyle style;
  double seconds = 0;
};

// Every cause, and then the recorder.
inline std::vector<CauseShare> shares_of(const CauseBars::Bar& bar) {
  std::vector<CauseShare> shares;
  shares.reserve(all_causes.size() + 1);
  for (const Cause cause : all_causes)
    shares.push_back({words_of(cause), style_of(cause),
                      bar.causes.or_zero(cause) - (cause == Cause::compute ? bar.recorder : 0)});
  shares.push_back({recorder_words, recorder_style, bar.recorder});
  return shares;
}

}  // namespace mpiwhy::views
