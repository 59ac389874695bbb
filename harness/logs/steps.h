// The steps from a log's bytes to its series, in order. They throw InputError, and note what they guess.
#pragma once

#include <fmt/format.h>

#include <boost/regex.hpp>
#include <set>

#include "base/error.h"
#include "logs/log.h"

namespace memslope {

enum class Kind : char { blank, text, clock, number, percent, bytes };

struct Entry {
  std::string_view text;  // points into the log, and has no unit
  Kind kind = Kind::blank;
  unsigned line = 0;
  double scale = 0;  // bytes or seconds for one of its unit; zero without a unit

  [[nodiscard]] double roughly() const { return std::strtod(std::string(text).c_str(), nullptr); }
  [[nodiscard]] bool is_text() const { return kind == Kind::text; }
  [[nodiscard]] bool is_value() const { return kind >= Kind::clock; }
  [[nodiscard]] bool is_short() const { return text.size() <= 5; }  // of a clock: 14:05 reads two ways
  [[nodiscard]] bool is_number() const { return kind >= Kind::number; }
};
using Entries = std::vector<Entry>;
using Lines = std::vector<std::string_view>;
using Numbers = std::vector<double>;

// The axes, and then the series, each in order of preference. A thing is a GPU, a process or the like.
enum class Meaning { step, count, time, progress, epoch, in_use, secondary, unknown, thing, other };

// A table's column, or the values that follow the same words in printed lines.
struct Column {
  std::string name;
  Entries entries;
  Kind kind = Kind::text;
  Meaning meaning = Meaning::other;
  std::string thing;          // once it is split by thing
  bool beside_table = false;  // printed between its rows

  [[nodiscard]] bool is_memory() const { return meaning == Meaning::in_use || meaning == Meaning::secondary; }
  [[nodiscard]] std::string title() const { return thing.empty() ? name : thing + ": " + name; }
};
using Columns = std::vector<Column>;

struct Log {
  Columns columns;
  char delimiter = 0;  // zero for printed lines
  Entries repeats;     // of the header of a table with bars. Each row is then a thing, as in memory_summary()
  Strings notes;
  LogOptions options;
};

std::string plain_text(std::string raw);
// A clock, or a number with its unit, and how much of the start of the text that takes.
std::pair<Entry, std::size_t> scan_value(std::string_view text, bool spaces_group_digits = false);
std::size_t clock_length(std::string_view text);
bool matches(std::string_view text, const std::string& start, std::string* matched = nullptr);
Entry unit_in(std::string_view name);                        // from "rss_kib" or "time (ms)"
bool says(std::string_view name, const std::string& words);  // a pattern, tried on "rss mib" for "rssMiB"
inline const std::string memory_words =
    "mem|memory|v?ram|[rpu]ss|vms|[vr]sz|res|resident|heap|footprint|allocated|reserved";
inline const std::string step_words = "steps?|iter(ation)?s?|it|batch|request|round|i|idx|index|sample|tick";

inline constexpr double one_day = 86400;  // seconds
inline constexpr char blanks = ' ';       // as a delimiter: any run of them
inline constexpr char wide_gaps = '\0';   // two or more, in a header whose names have blanks
Entries cells_of(std::string_view line, char delimiter);
Log read_table(Lines& lines);  // empties the lines that it has read; has no columns if there is no table
Columns read_printed_lines(const Lines& lines);

void give_meanings(Columns& columns);
bool any_says(const Columns& columns, const std::string& words);
bool is_memory_left(const Column& column);
const Entry* entry_up_to(const Entries& entries, unsigned line);  // the last one, or null
Columns by_thing(const Column& column, const Log& log);
Columns choose_series(Log& log);

Numbers read_numbers(const Entries& entries, const Log& log, double scale, Strings& notes);
Numbers read_sizes(const Column& column, const Log& log, LogSeries& series);
Numbers read_clocks(const std::string& name, const Entries& entries, Strings& notes);
// A spreadsheet keeps a date as the days since 1900. These are the years 2015 to 2040.
inline bool may_be_days(double time) { return time > 42005 && time < 51136; }
bool place_on_axis(const Column& column, const Log& log, LogSeries& series);

}  // namespace memslope
