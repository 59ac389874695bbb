// What was measured.
#pragma once

#include <optional>
#include <variant>

#include "base/text.h"
#include "base/units.h"
#include "record/node.h"

namespace memslope {

enum class Device { cpu, cuda };
enum class Profile { quick, full, soak };

// The variant that every case starts with.
inline constexpr std::string_view reported_variant = "reported";
// The report unchanged, where that one is not.
inline constexpr std::string_view as_written_variant = "as_written";

struct CorpusCell {
  std::string case_id;
  std::string variant;
  Device device = Device::cpu;
  std::string allocator;
  Profile profile = Profile::quick;

  bool operator==(const CorpusCell&) const = default;
};

struct WatchedRun {
  std::string allocator;
  std::string command;
  bool attached = false;         // to a process that was already running
  bool from_inside = false;      // for a `with` block of that process
  bool steps_by_output = false;  // --step was given
  std::string step_pattern;
  // With neither bound, any growth fails.
  std::optional<double> max_slope;
  std::optional<double> max_peak;
  double memory_limit = unlimited;
  std::optional<Node> node;  // It is set if the run is one part of a distributed job.
};

struct FittedLog {
  std::string column;
  std::size_t values = 0;
  Strings assumptions;  // the reader's own account of what it guessed or left out
};

using Subject = std::variant<CorpusCell, WatchedRun, FittedLog>;

}  // namespace memslope
