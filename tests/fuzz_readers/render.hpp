#pragma once

#include "analyzer/views/answer.hpp"
#include "analyzer/views/render.hpp"

namespace mpiwhy::fuzz {

inline void render(const views::Answer& answer) {
  views::to_text(answer.document(), {});
  views::to_csv(answer.csv());
}

}  // namespace mpiwhy::fuzz
