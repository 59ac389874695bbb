// The one report on a job of many nodes.
#pragma once

#include "record/record.h"
#include "report/render/document.h"

namespace memslope {

// As text, and with nothing unfolded, the report has fewer lines than this, whatever the nodes found.
inline constexpr std::ptrdiff_t job_report_lines = 40;

Document job_report(const Record& job);

}  // namespace memslope
