#pragma once

#include "analyzer/model/job.hpp"

namespace mpiwhy {

// Unknown where all that may differ is masked.
enum class Sameness : std::uint8_t { same, different, unknown };

Sameness sameness_of(const Arguments& a, const Arguments& b);

// Whether the arguments, or the value of a setting that both have, may differ behind a mask.
bool may_differ_unseen(const Job& a, const Job& b);

}  // namespace mpiwhy
