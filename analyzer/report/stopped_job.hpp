#pragma once

// What a report says of a job that hangs, was killed or is still running.

#include "analyzer/report/report.hpp"

namespace mpiwhy {

// A sentence, or none for a job that has finished.
std::string state_of(const Report& report);

// Where each rank is, and whom it waits for.
views::Section stopped_job_section(const Report& report);

}  // namespace mpiwhy
