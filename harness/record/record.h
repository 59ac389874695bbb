// What a run leaves behind. docs/record.md describes each field.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "trend/trend.h"

namespace memslope {

inline constexpr std::size_t recorded_samples = 128;

enum class Status { pass, fail, skip, error };
enum class Role { fault, remedy, control, guard };

struct Series : Fit {
  Unit unit = Unit::bytes;
  Points samples;
};
using SeriesByName = std::map<std::string, Series>;

struct Process {
  int pid = 0;
  std::string name;
  bool root = false;
  SeriesByName series;
};

struct Check {
  std::string series;
  std::string expected;
  std::string measured;
  std::optional<double> value;
  Status status = Status::pass;
};

struct LoadedAllocator {
  std::string name;
  std::string version;
  std::string library;
};

struct Timing {
  double step_seconds = 0;
  double p99_step_seconds = 0;
  bool alone = false;  // no other cell ran beside it
};

struct Cell {
  std::string id;
  std::string case_id;
  std::string variant;
  std::string device;
  std::string allocator;
  std::string profile;
  std::string environment;
  int repeat = 0;
  Status status = Status::error;
  std::string reason;
  std::string verdict;
  double seconds = 0;
  std::string axis = "step";
  double length = 0;  // of the judged run, in axis units
  Trend trend = Trend::inconclusive;
  Words growing_layers;
  SeriesByName series;
  std::vector<Process> processes;
  std::vector<Check> checks;
  std::optional<LoadedAllocator> loaded;
  std::optional<Timing> timing;
  double page_faults = 0;
  Facts variables;
  std::string build;
  std::string command;
  std::optional<int> exit_status;
  Words notes;
  std::string output;
};

struct VariantNote {
  std::string name;
  Role role = Role::control;
  std::string summary;
};

// Asserts that one cell's figure is at least `min` times another's. Cells are named without their case.
struct ComparisonRule {
  std::string series;
  std::string figure;  // peak or early_slope
  std::string of;
  std::string over;
  double min = 0;
  std::string glibc;    // a version range, or empty
  std::string profile;  // or empty
};

// A manifest's words, kept so that a record renders without the suite that made it.
struct CaseNote {
  std::string id;
  std::string title;
  std::string source;
  std::string question;
  std::string answer;
  std::string fidelity;
  std::string port;
  Facts scales;  // by profile
  std::vector<VariantNote> variants;
  std::vector<ComparisonRule> comparisons;
};

struct Comparison {
  std::string case_id;
  std::string environment;
  Check check;
};

// One run's share of a matrix. Shards of the same matrix have the same `matrix`.
struct Part {
  std::string matrix;
  int shard = 1;
  int shards = 1;
  std::size_t cells = 0;
  std::size_t finished = 0;
};

// A corpus case whose growth looks like a watched program's.
struct Lead {
  std::string case_id;
  std::string title;
  std::string layer;
  Words remedies;
};

struct Record {
  std::string excerpt_of;  // the id of the whole record, where this is a part taken for display; never saved
  std::map<std::string, Facts> environments;
  std::vector<Cell> cells;
  std::vector<CaseNote> cases;
  std::vector<Comparison> comparisons;
  std::vector<Part> parts;
  std::vector<Lead> leads;
  Words advice;  // a sentence and a command, or nothing

  // Returns its key.
  std::string add_environment(const Facts& facts);

  // Adds another's cells, and the environments and case notes that this one lacks.
  void absorb(const Record& addition);

  [[nodiscard]] const Facts& environment_of(const Cell& cell) const {
    return environments.at(cell.environment);
  }
};

// The words of Cell::verdict for a corpus cell. "pass" beside a leak would mislead.
namespace verdicts {
inline constexpr const char* reproduces = "reproduces";
inline constexpr const char* does_not_reproduce = "does not reproduce";
inline constexpr const char* remedy_holds = "remedy holds";
inline constexpr const char* as_expected = "as expected";
inline constexpr const char* no_longer_reproduces = "no longer reproduces";
inline constexpr const char* unexpected = "not as expected";
inline constexpr const char* not_measured = "could not measure";
inline constexpr const char* not_judged = "symptom not judged";
inline constexpr const char* skipped = "skipped";
}  // namespace verdicts

const char* name_of(Status status);
const char* name_of(Role role);

Series make_series(PointSpan points, Unit unit, double least_rise);

// Null where the series is absent.
const Series* find_series(const SeriesByName& series, const std::string& name);

// "8.16 KiB/step"
std::string format_slope(double slope, Unit unit, const std::string& axis);

// The same with its interval, or why there is none.
std::string describe_slope(const Series& series, const std::string& axis);

// glibc for glibc-2.39 too.
std::string allocator_family(const std::string& allocator);

// An environment without its glibc, which tables show as part of the allocator.
Facts setting_of(Facts environment);

// The `gpu` of an environment whose CUDA runtime was the stand-in, so that no GPU was measured.
inline constexpr const char* stand_in_gpu = "stand-in";
bool is_rehearsal(const Facts& environment);
bool has_rehearsal(const Record& record);

ExitStatus exit_status_of(const Record& record);

}  // namespace memslope
