// Declares the two kinds of run, which share the probe, the readers and the Supervisor. Every child that this
// process gains during a run counts as the command's, so only one command may run at a time.
#pragma once

#include "launch/plan.h"

namespace memslope {

// Runs a corpus cell, and reads it only while it waits at a step. Its output is captured, and all its
// processes are killed at the end.
Capture measure_cell(const Plan& plan);

// Runs a user's job, and reads it by time as well as at steps. The job keeps the terminal and gets the
// signals, and processes that it leaves running are left alone.
Capture measure_job(const Plan& plan);

}  // namespace memslope
