// What a run leaves behind. docs/record.md describes each field.
#pragma once

#include "base/error.h"
#include "record/case_note.h"
#include "record/hunt.h"
#include "record/result.h"

namespace memslope {

struct Comparison {
  std::string case_id;
  std::string environment;
  Check check;  // its value is the ratio
  std::string of;
  std::string over;
  double of_value = 0;
  double over_value = 0;
  CheckProse prose;
};

// One run's share of a matrix. Shards of the same matrix have the same `matrix`.
struct Part {
  std::string matrix;
  int shard = 1;
  int shards = 1;
  std::size_t cells = 0;
  std::size_t finished = 0;
};

// A corpus case with the cause of a watched program's growth, as report/ worded it.
struct Lead {
  std::string case_id;
  std::string title;
  Layer layer = Layer::footprint;
  Strings remedies;
  std::optional<Cause> cause;  // the first release went by the layer alone
};

struct Record {
  std::string id;       // of the file that it was read from, also where only a part is kept for display
  std::string started;  // UTC, in ISO 8601; empty in the first release's records
  std::map<std::string, Facts> environments;
  std::vector<Result> cells;
  std::vector<CaseNote> cases;
  std::vector<Comparison> comparisons;
  std::vector<Part> parts;
  std::vector<Lead> leads;
  std::vector<Hunt> hunts;
  Strings advice;  // a sentence and a command, or nothing
  // These name the folders of a job's nodes that were left out.
  Strings unreadable;
  Strings other_runs;

  // Returns its key.
  std::string add_environment(const Facts& facts);

  // Adds another's cells, and the environments and case notes that this one lacks. The earlier start stays.
  void absorb(const Record& addition);

  [[nodiscard]] const Facts& environment_of(const Result& result) const {
    return environments.at(result.environment);
  }

  // A blank one if the record lacks it.
  [[nodiscard]] CaseNote note_for(const std::string& case_id) const;
};

// An environment without its glibc, which tables show as part of the allocator.
Facts setting_of(Facts environment);

// "pip", "conda" or "other"; empty where an old record does not tell.
std::string torch_source(const Facts& environment);

// "2.14.1 (conda)"
std::string torch_of(const Facts& environment);

// The `gpu` of an environment whose CUDA runtime was the stand-in, so that no GPU was measured.
inline constexpr const char* stand_in_gpu = "stand-in";
bool is_rehearsal(const Facts& environment);
bool has_rehearsal(const Record& record);

ExitStatus exit_status_of(const Record& record);

}  // namespace memslope
