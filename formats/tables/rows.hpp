#pragma once

// Which of the rows below the header are finished runs of one job.

#include "formats/tables/columns.hpp"

namespace mpiwhy::formats::tables {

// In sacct's output each job is a run, with the tasks of its largest step. Of a lone job each step is one.
void join_job_steps(Grid& grid);
void keep_chosen_rows(Grid& grid);
// Drops rules, notes, totals, repeats of the header, and runs that failed or are yet to come.
void keep_runs(Grid& grid, const LayoutColumns& columns);
// Rows of one layout are repeats, unless another column sorts them into series, such as "old" and "new".
void refuse_several_series(Grid& grid, const std::vector<Layout>& layouts);

}  // namespace mpiwhy::formats::tables
