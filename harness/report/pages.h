// Whole reports, for each kind of record.
#pragma once

#include "report/sections.h"
#include "report/watch/page.h"

namespace memslope {

bool is_corpus(const Record& record);

Document corpus_summary(const Record& record);
Document corpus_report(const Record& record);
Document headline(const Record& record);

// A column for each libtorch version.
Document versions_page(const Record& record);

// A row for each variant.
Document variants_page(const Record& record);

// Of `watch` or `fit`.
Document program_report(const Record& record, Medium medium = Medium::page);

// Of `fit`, where it judged several series.
bool has_several_logs(const Record& record);
Document logs_report(const Record& record);

// The tallies that have figures or went wrong, by case.
std::vector<std::pair<std::string, Tallies>> by_case(const Record& record);

// "quick profile: ...; 400 steps"
std::string scale_of(const CaseNote& note, const Tallies& tallies);

inline const std::string how_to_read = std::string(what_layers_are) +
                                       " A slope is over the last half of the run; \"at first\" is over its "
                                       "first quarter, and \"at the start\", or a "
                                       "jump, is the rise in its first tenth. Ranges are over repeats. Time "
                                       "is relative to the first variant under "
                                       "glibc, and is shown only for cells that ran one at a time.";

}  // namespace memslope
