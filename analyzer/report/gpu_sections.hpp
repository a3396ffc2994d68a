#pragma once

#include "analyzer/model/run.hpp"
#include "analyzer/views/document.hpp"
#include "analyzer/views/json.hpp"

namespace mpiwhy {

// The tables of the job's GPUs and of their largest kernels, as far as the run has them.
views::Sections gpu_sections(const Run& run);
views::Json gpus_json(const Run& run);

}  // namespace mpiwhy
