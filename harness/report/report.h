#pragma once

#include "base/files.h"
#include "history/watched_runs.h"
#include "record/record.h"

namespace memslope {

// The first five are whole reports; the others are pieces for pages of one's own.
enum class Format { text, md, html, csv, series, headline, findings, costs, svg, folded, versions, variants };

// `with_details` makes text show what the other formats fold away.
std::string render(const Record& record, Format format, bool with_details = false);

// The format is text, md or html.
std::string render(const Difference& difference, Format format);
std::string render(const std::vector<RunChange>& changes, const Record& before, const Record& after,
                   Format format);

inline constexpr std::size_t github_comment_limit = 65536;

// What a citation of one case shows before anything is unfolded stays under this many characters.
inline constexpr std::size_t one_minute_read = 2000;

// Markdown for an issue. Reproducers come from the case folders under `cases`. `repository` may be empty.
std::string cite(const Record& record, const Path& cases, const std::string& repository);

// The record with those cases alone, whose ids are separated by commas. Throws InputError if it lacks one.
Record only_case(Record record, const std::string& case_ids);

// The first has a row for each series, and the second one for each sample.
std::string to_csv(const Record& record);
std::string samples_as_csv(const Record& record);

// The growing sites, weighed by their slopes, as flame graph viewers read them.
std::string to_folded_stacks(const Record& record);

}  // namespace memslope
