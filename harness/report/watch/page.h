// The report on a watched program.
#pragma once

#include "record/record.h"
#include "report/render/document.h"

namespace memslope {

// A terminal shows the end of its output, so there the answer comes after the notes. A page opens with it.
enum class Medium { terminal, page };

Document watch_report(const Record& record, Medium medium);

// The answer in one sentence.
std::string headline_of(const Result& result);

}  // namespace memslope
