// The reports of `hunt`.
#pragma once

#include "record/record.h"
#include "report/render/document.h"

namespace memslope {

// What was tried, each leak, and the suspects that are none.
Document hunt_report(const Record& record);

// A bug report for each suspect that leaks or may. `repository` may be empty.
Document hunt_citation(const Record& record, const std::string& repository);

// The record with those suspects alone, whose ids are separated by commas. Throws InputError if it lacks one.
Record only_suspects(Record record, const std::string& ids);

}  // namespace memslope
