// A case.toml. docs/adding-a-case.md describes the keys.
#pragma once

#include "base/files.h"
#include "record/record.h"

namespace memslope {

inline const Words devices = {"cpu", "cuda"};
inline const Words profiles = {"quick", "full"};

struct Bound {
  std::optional<double> min;
  std::optional<double> max;
};

// Empty fields match everything.
struct Condition {
  Words allocators;
  std::string glibc;
  std::string libtorch;
  std::string profile;
};

struct Expectation {
  std::string series;
  std::string process;  // root, child, or empty for the whole tree
  std::vector<Trend> trends;
  Bound slope;
  Bound early_slope;
  Bound warmup;
  Bound peak;
  Bound rise;  // from the first sample to the peak
  Condition when;
  std::string says;       // the verdict, where the usual words would mislead
  std::string needs_gpu;  // why the stand-in cannot show it, unless empty
};

// A workload's arguments, and `cost`: about how many seconds a cell takes.
using Sizes = std::map<std::string, double>;

struct Variant {
  VariantNote note;
  Words allocators;  // empty for all
  Facts variables;
  std::map<std::string, Sizes> sizes;                            // by profile
  std::map<std::string, std::vector<Expectation>> expectations;  // by device
};

struct Case {
  CaseNote note;
  std::vector<Variant> variants;
  Path folder;
};

// Throws InputError with the file, the line and the cause. The folder's name is the case's id.
Case parse_case(std::string_view text, const Path& file);

// The installed cases, by id.
std::vector<Case> load_cases(const Path& folder = installation() / "share/memslope/cases");

// A range is one of <, <=, >= and > before a version; the empty range holds every version.
bool in_range(const std::string& version, const std::string& range);

}  // namespace memslope
