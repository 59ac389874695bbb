#pragma once

#include <functional>

#include "suite/cell_runner.h"

namespace memslope {

using JobHandler = std::function<void(const Job&, Record)>;

// Runs up to `at_once` jobs at a time and hands over each record as it comes. Every job has a supervising
// process of its own, which kills the workload's tree even if this process dies of SIGKILL.
// Returns false if a signal asked it to stop; the jobs that were running then are not handed over.
bool run_jobs(const CellRunner& runner, const std::vector<Job>& jobs, int at_once,
              const JobHandler& finished);

// Throws InputError, which says that a run cannot be resumed, unless the two are equal.
void require_same(const Facts& before, const Facts& current);

// The cells of an earlier record that need not run again, whose jobs are removed from `jobs`.
// Throws InputError if the build, the environment or the selection has changed.
Record resume(const Record& earlier, const CellRunner& runner, std::vector<Job>& jobs);

}  // namespace memslope
