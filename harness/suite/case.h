// What a case.toml says. docs/adding-a-case.md describes the keys.
#pragma once

#include "base/files.h"
#include "record/case_note.h"

namespace memslope {

// All that decides which of a manifest's rows apply to a cell.
struct Setting {
  Device device = Device::cpu;
  Profile profile = Profile::quick;
  std::string allocator;  // the family that served the cell
  std::string glibc;
  std::string libtorch;
  std::string source;  // of that libtorch: pip, conda or other
  bool rehearsed = false;
};

Setting setting_for(const CorpusCell& cell, const std::optional<LoadedAllocator>& loaded,
                    const Facts& environment);

// A range is one of <, <=, >= and > before a version, or two of those with a comma between. The empty
// range holds every version.
bool in_range(const std::string& version, const std::string& range);

// Empty fields match everything.
struct Condition {
  Strings allocators;
  std::string glibc;
  std::string libtorch;
  std::optional<Profile> profile;
  std::optional<Device> device;
  Strings sources;

  bool operator==(const Condition&) const = default;
  [[nodiscard]] bool matches(const Setting& setting) const;
};

struct Expectation {
  SeriesKey series;
  std::vector<Trend> trends;
  std::map<Figure, Bound> bounds;
  Condition when;
  std::string needs_gpu;  // why the stand-in cannot show it, unless empty

  // Rather than that something does not grow.
  [[nodiscard]] bool asserts_growth() const;
};
using Expectations = std::vector<Expectation>;
using ExpectationsByDevice = std::map<Device, Expectations>;

Expectations applying(const ExpectationsByDevice& rows, const Setting& setting);

enum class Nature { leak, bounded, false_alarm };

// What the report saw. It shows where all its bounds hold.
struct Symptom {
  std::optional<Nature> nature;
  ExpectationsByDevice bounds;  // one for each device and profile
  // Where it is known to show in one variant, and else where it is known not to.
  std::vector<Condition> shows;
  std::vector<Condition> absent;

  [[nodiscard]] Presence presence_in(const Setting& setting) const;
};

// A workload's arguments, and `cost`: about how many seconds a cell takes.
using Sizes = std::map<std::string, double>;

struct Variant {
  VariantNote note;
  Strings allocators;  // empty for all
  Facts variables;
  Facts needs;                     // a range of versions for each library that it cannot run without
  std::map<Profile, Sizes> sizes;  // it runs in these profiles
  std::optional<Symptom> symptom;  // none where only its rows judge it
  ExpectationsByDevice expectations;

  // Whether it stands for the fault, rather than for the fault's absence.
  [[nodiscard]] bool is_faulty() const { return note.role == Role::fault || note.role == Role::guard; }
};

struct Case {
  CaseNote note;
  Strings keywords;
  std::vector<Variant> variants;
  Expectations reproducer_as_written;  // of `repro.py as_written`, where the reproducer is changed
  std::string beyond_census;           // why `watch --explain` may leave the cause unnamed
  Path folder;
};

// The layers whose growth a variant asserts on a device: its own rows first, then the symptom.
std::vector<SeriesKey> growth_asserted_by(const Variant& variant, Device device);

}  // namespace memslope
