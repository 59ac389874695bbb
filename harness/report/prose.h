// The sentences that a record keeps, each from its judgement.
#pragma once

#include "launch/allocator.h"
#include "record/record.h"
#include "suite/leads.h"

namespace memslope {

Prose prose_of_cell(const Result& result);
Prose prose_of_watched_run(const Result& result);
Prose prose_of_log(const Result& result);

CheckProse prose_of(const Check& check, const Observation& observed);
void word_comparisons(Record& record);

// "Add the loss's value (peak 60 MiB instead of 90 MiB)"
std::string words_for(const Cure& cure);
Lead lead_to(const Resemblance& resemblance);

// Which allocator to use, and the command line that does; nothing with fewer than two candidates.
Strings advice_on(const std::vector<Candidate>& ranked, const std::string& command);

}  // namespace memslope
