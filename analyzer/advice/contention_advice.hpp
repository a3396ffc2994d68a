#pragma once

// What would give contending ranks their CPUs, on the hosts that they have. Each offers it to `found`.

#include "analyzer/model/explanation.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy::advice {

void for_too_many_ranks(const Run& run, const evidence::Oversubscribed& seen, Explanation& found);
void for_shared_core(const Run& run, const evidence::Contenders& seen, Explanation& found);
void for_threads(const Run& run, const evidence::Contenders& seen, Explanation& found);
void for_other_process(const Run& run, const evidence::OtherProcess& seen, Explanation& found);

}  // namespace mpiwhy::advice
