// The rules of a diagnosis, and the numbers that they use. docs/verdicts.md says what each rule does.
#pragma once

#include <array>
#include <optional>

#include "base/units.h"

namespace memslope {

enum class Rule {
  // These choose what is judged.
  imports,
  late_imports,
  idle_time,
  quiet_work,
  bursts,
  preparation,
  teardown,
  after_steps,
  last_jump,
  // These judge one series.
  noise,
  last_tooth,
  plateau,
  stairs,
  straightness,
  lifted_peak,
  late_rise,
  before_a_jump,
  dips,
  brief_rise,
  freed_before_exit,
  death,
  released,
  unsettled,
  regression,
  // These judge the job.
  free_lists,
  warm_up,
  unfinished_step,
  each_process,
  unexplained_total,
  frees_unseen,
  blocks_unseen,
  not_all_seen,
  negligible,
  // These find the cause.
  pinned_holes,
  leak_first,
  shared_files_first,
  garbage,
  whole_run_lines,
  oversized,
  idle_census,
  odd_census,
};

// All rules are on but `off`. Switching one off shows whether it decides a verdict.
struct Rules {
  std::optional<Rule> off;

  [[nodiscard]] bool has(Rule rule) const { return rule != off; }
};

namespace limits {

// Phases. Times are in seconds.

// A slice is longer than the time between two polls. Their number bounds the size of a record.
inline constexpr double shortest_slice = 0.05;
inline constexpr double most_slices = 600;
// A server that waits for requests stays well below each of these, and is busy in under a quarter of its
// slices.
inline constexpr double busy_cpu_share = 0.05;
inline constexpr double busy_bytes_per_second = 16 * kibibyte;
inline constexpr double busy_gain = kibibyte;
inline constexpr double busy_share = 0.25;
// Less time than this holds too few readings to be called work or idle time.
inline constexpr double shortest_phase = 1;
// An import loads this many modules, or MiB of libraries, within this time to each side. A loop that reads a
// source file now and then does not.
inline constexpr double import_size = 5;
inline constexpr double import_reach = 0.25;
// Start-up and a last evaluation are over within a minute, however long the run.
inline constexpr double longest_passing = 60;
// A server may load its model for this long before it first waits, or for longer if requests are seen to
// follow.
inline constexpr double preparation = 2;
inline constexpr double preparation_before_requests = 10;
// A program that has marked its last step may take this long to save its results.
inline constexpr double finale_after_steps = 2;
// PyTorch takes a second or two to shut down, and a large job longer.
inline constexpr double teardown = 3;
inline constexpr double longest_teardown = 30;
// A brief job must be left some work to be judged by.
inline constexpr double teardown_share = 1.0 / 3;

// One series. Shares are of the time at work.

// Less than this share is a moment, and no trend.
inline constexpr double moment_share = 0.05;
// Before a clean exit, a final evaluation and a checkpoint may take this share.
inline constexpr double finale_share = 0.125;
// A rise is looked for from each of these points of the work to its end. The last half comes first, since it
// is furthest from the warm-up. Few stairs need a longer stretch, and a change of pace a shorter one.
inline constexpr std::array usual_starts = {0.5, 0.35, 0.2, 0.1, 0.0};
inline constexpr std::array late_starts = {0.6, 0.7, 0.8, 0.9};
// A large jump dwarfs a slow rise, so the half of the work before each of these points is tried too.
inline constexpr std::array early_ends = {0.85, 0.7};
// Two parts can be two jumps, so a steady rise has three. A straight one has one more.
inline constexpr std::size_t steady_parts = 3;
inline constexpr std::size_t straight_parts = 4;
// A rise is cut into this many levels, so that what is under 4% of it does not count as a stair.
inline constexpr double levels = 24;
// The floor of a level series wanders by less than this many times the usual distance between troughs.
inline constexpr double noise_factor = 4;
// The last tooth may be this much higher and longer than an earlier one.
inline constexpr double tooth_margin = 1.25;
// Each part of a rise keeps this share of its mean pace. A cache that is 95% full fails the first.
inline constexpr double steady_pace = 0.55;
inline constexpr double straight_pace = 0.75;
// Libraries' caches and an allocator's holes add less than this to a healthy job, and they add it unevenly.
inline constexpr double large_rise = 12 * mebibyte;
inline constexpr double large_footprint_share = 0.25;
// An allocator's tables, and the pages that workers copy as they start, add this share of the footprint
// evenly.
inline constexpr double least_footprint_share = 0.01;
// A container that doubles waits twice as long as it last did.
inline constexpr double plateau_in_waits = 2.5;
// A plateau outlasts a final evaluation. Marked steps are all alike, so there a shorter one does.
inline constexpr double plateau_share = 0.25;
inline constexpr double plateau_share_of_steps = 0.1;
// An evaluation takes less than this share. A rise that is longer is growth, even if it is freed in the end.
inline constexpr double main_share = 0.4;

// The job.

// Python's free lists and type cache hold this much, and they fill by a few objects a step.
inline constexpr double free_list_bytes = 128 * kibibyte;
inline constexpr double free_list_bytes_a_step = kibibyte;
// The caches of Python libraries grow with the code that was imported, and not with the data.
inline constexpr double warm_up_heap_share = 0.004;
inline constexpr double most_warm_up = mebibyte;
// Growth is negligible if it is under this much a day, and the free memory lasts this many days.
inline constexpr double negligible_a_day = gibibyte;
inline constexpr double negligible_days = 30;
// A process or a layer under this share of a growth is no part of its explanation.
inline constexpr double minor_share = 0.1;

// One step may make this many blocks at one stack, since a model has that many layers.
inline constexpr double repeats_in_one_step = 32;

// The cause. Shares are of the growth.

// Samples and censuses are off by a few percent.
inline constexpr double least_named_share = 0.04;
// A line or a variable that gains this many times the growth holds something else.
inline constexpr double oversized_ratio = 4;
// A line is judged by its floor in this many parts of the stretch, each long enough to leave temporaries out.
// It must be seen in a few of them, and rise as often as a steady rise has parts.
inline constexpr std::size_t line_parts = 16;
inline constexpr std::size_t fewest_line_parts = 5;
// Of all the lines of a program, one may seem to rise by chance this often.
inline constexpr double false_line_rate = 0.05;
// Lines or holders that account for this much explain a growth. If Python's objects hold under half of that,
// it is native.
inline constexpr double explained_share = 0.4;
// One child of a variable that holds this much is named in its place.
inline constexpr double dominant_share = 0.7;
// A census and the samples of a peak are taken at different moments, and may differ by this factor.
inline constexpr double peak_margin = 1.5;
// A running expression holds up to this many objects that have no name.
inline constexpr double unnamed_objects = 8;
// Any program has less garbage than this between two collections.
inline constexpr double least_garbage = 16 * mebibyte;
// A shared tensor takes a descriptor, and less than this of the heap.
inline constexpr double shared_tensor_header = 4 * kibibyte;

}  // namespace limits
}  // namespace memslope
