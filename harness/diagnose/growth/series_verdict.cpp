#include "diagnose/growth/series_verdict.h"

#include <cmath>
#include <utility>

#include "diagnose/growth/kept.h"
#include "diagnose/growth/stairs.h"

namespace memslope {
namespace {

class SeriesJudge {
 public:
  SeriesJudge(PointSpan all, const TrendThresholds& thresholds)
      : thresholds_(thresholds), all_(all), points_(until_last_peak(all, thresholds.teardown)) {}

  [[nodiscard]] TrendVerdict verdict() const {
    TrendVerdict verdict = level();
    const std::optional<Rise> last = last_rise();
    if (last && thresholds_.finish == Finish::death && has(Rule::death) && is_gradual(*last))
      return growing(verdict, *last, false);
    std::optional<Rise> rise = steady_rise();
    if (!rise && has(Rule::dips)) rise = rise_between_dips();
    if (rise) return is_last_peak(*rise) ? verdict_before(*rise) : growing(verdict, *rise, false);
    if (last && thresholds_.finish == Finish::clean) verdict.transient_rise = last;
    const std::optional<Rise> released = released_rise();
    const bool lasted =
        released && released->stretch.length() >= limits::main_share * length_ && has(Rule::released);
    if (lasted && last_tooth().height <= std::max(least_, released->height / limits::levels))
      return growing(verdict, *released, true);
    if (released) verdict.transient_rise = released;
    if (has(Rule::unsettled)) doubt(verdict, last, lasted);
    return verdict;
  }

 private:
  [[nodiscard]] bool has(Rule rule) const { return thresholds_.rules.has(rule); }

  // Temporaries may be higher than a slow tooth, so that is looked for in the floor too.
  [[nodiscard]] double foot_of_last_tooth() const {
    const double in_floor = Kept(floor_).foot_of_last_tooth();
    return std::min(kept_.foot_of_last_tooth(), in_floor < floor_.back().x ? in_floor : unlimited);
  }

  // Fractions are of the part of the run that proves something.
  [[nodiscard]] Stretch part(double from, double to) const {
    return {std::lerp(points_.front().x, end_, from), std::lerp(points_.front().x, end_, to)};
  }

  [[nodiscard]] Points stairs_in(Stretch stretch) const {
    const double gain = kept_.gain_over(stretch);
    // A longer stretch than half of the run must gain more.
    return gain > std::max(least_, 2 * thresholds_.least_rise * stretch.length() / length_)
               ? kept_.stairs(stretch, std::max(gain / limits::levels, noise_ / limits::noise_factor))
               : Points();
  }

  [[nodiscard]] double shortest_rise() const {
    const double share = thresholds_.finish == Finish::clean ? limits::finale_share : limits::moment_share;
    return has(Rule::brief_rise) ? std::min(share * length_, thresholds_.longest_passing) : 0;
  }

  // Returns by how much the plateau after a rise is too short to show that the rise has stopped.
  [[nodiscard]] double plateau_lacking(PointSpan stairs) const {
    if (!has(Rule::plateau)) return unlimited;
    const double height = (stairs.back().y - stairs.front().y) / limits::levels;
    Points later = kept_.stairs({stairs.back().x, end_}, height);
    later.insert(later.begin(), stairs.back());
    // Between the last peak and the teardown's fall, memory is on the plateau too.
    const auto is_up = [&](Point point) { return point.y >= later.back().y - height; };
    const double end = std::ranges::find_if(all_.rbegin(), all_.rend(), is_up)->x;
    later.push_back({end - (points_.back().x - end_), 0});
    const double waits = has(Rule::stairs) && !thresholds_.has_free_memory
                             ? limits::plateau_in_waits * longest_wait(stairs)
                             : 0;
    return std::max({waits, thresholds_.plateau_share * length_, thresholds_.shortest_plateau}) -
           longest_wait(later);
  }

  // Freed memory that an allocator keeps matters only if it lifts the peak.
  [[nodiscard]] bool lifts_peak(const Rise& rise) const {
    const PointSpan during = inside(points_, rise.stretch);
    return highest_of(part_of(during, 0.75, 1, 1)) - highest_of(part_of(during, 0, 0.25, 1)) >
           rise.height / 2;
  }

  [[nodiscard]] std::optional<Rise> steady_rise_in(Stretch stretch, bool must_be_straight) const {
    const Points stairs = stairs_in(stretch);
    if (!keeps_pace(stairs, limits::steady_parts, limits::steady_pace)) return std::nullopt;
    const Rise rise = rise_through(stairs);
    const bool is_small = rise.height * length_ / stretch.length() < thresholds_.uneven_rise;
    if ((must_be_straight || is_small) && has(Rule::straightness) &&
        (rise.height < 2 * noise_ || !is_straight(stairs, stretch.to)))
      return std::nullopt;
    if (thresholds_.has_free_memory && has(Rule::lifted_peak) && !lifts_peak(rise)) return std::nullopt;
    return rise.stretch.length() >= shortest_rise() && plateau_lacking(stairs) > 0 ? std::optional(rise)
                                                                                   : std::nullopt;
  }

  [[nodiscard]] std::optional<Rise> steady_rise() const {
    for (const double from : limits::usual_starts) {
      if (const auto rise = steady_rise_in(part(from, 1), false)) return rise;
    }
    for (const double from : limits::late_starts) {
      // Any short piece of a curve looks straight, so a rise that has slowed down must keep its new pace for
      // long.
      const bool has_slowed = kept_.gain_over(part(2 * from - 1, from)) > kept_.gain_over(part(from, 1));
      if (!has(Rule::late_rise) || (has_slowed && 1 - from < limits::plateau_share)) continue;
      if (const auto rise = steady_rise_in(part(from, 1), has_slowed)) return rise;
    }
    for (const double to : limits::early_ends) {
      if (!has(Rule::before_a_jump) || kept_.gain_over(part(to, 1)) < kept_.gain_over(part(to - 0.5, to)))
        continue;
      if (const auto rise = steady_rise_in(part(to - 0.5, to), true)) return rise;
    }
    return std::nullopt;
  }

  // A brief dip, as when a model is loaded again or a reading fails, would hide all that was kept before it.
  [[nodiscard]] std::optional<Rise> rise_between_dips() const {
    const Points usual =
        condense(points_, std::clamp(points_.size() / 3, std::size_t{1}, recorded_samples / 4));
    if (thresholds_.has_free_memory || usual.size() < fewest_samples) return std::nullopt;
    std::vector<double> distances;
    for (const Point point : points_) distances.push_back(std::abs(point.y - value_at(usual, point.x)));
    TrendThresholds thresholds = thresholds_;
    thresholds.least_rise = std::max(thresholds.least_rise, thresholds.large_rise / 2);
    thresholds.noise = std::max(thresholds.noise, limits::noise_factor * median(distances));
    thresholds.teardown = 0;
    const SeriesJudge judge(usual, thresholds);
    return judge.steady_rise_in(judge.part(limits::moment_share, 1), true);
  }

  // A program that frees about as much as it last gained, and then exits, has only passed its peak. If it
  // frees much more, its main function has returned.
  [[nodiscard]] bool is_last_peak(const Rise& rise) const {
    return has(Rule::freed_before_exit) &&
           std::abs(thresholds_.freed_before_exit - rise.height) < rise.height / 2 &&
           rise.stretch.length() < std::min(limits::main_share * length_, thresholds_.longest_passing);
  }

  [[nodiscard]] TrendVerdict verdict_before(const Rise& rise) const {
    TrendThresholds thresholds = thresholds_;
    thresholds.freed_before_exit = thresholds.teardown = 0;
    const double foot = rise.stretch.from - limits::moment_share * length_;
    TrendVerdict verdict = verdict_for(inside(points_, {points_.front().x, foot}), thresholds);
    if (verdict.trend != Trend::growing && !verdict.transient_rise) verdict.transient_rise = rise;
    return verdict;
  }

  // Returns a large rise in the last quarter that dwarfs what came before it, and goes on to near the end.
  [[nodiscard]] std::optional<Rise> last_rise() const {
    const Stretch quarter = part(1 - limits::plateau_share, 1);
    const double gain = kept_.gain_over(quarter);
    Points stairs = gain > least_ ? kept_.stairs(quarter, std::max(gain / limits::levels, noise_)) : Points();
    if (stairs.empty() ||
        gain < std::max(thresholds_.large_rise, limits::dominant_share * kept_.gain_over(part(0.5, 1))))
      return std::nullopt;
    const Point foot =
        *std::prev(std::ranges::lower_bound(points_.subspan(1), stairs.front().x, {}, &Point::x));
    stairs.insert(stairs.begin(), {foot.x, kept_.at(foot.x)});
    const Rise rise = rise_through(stairs);
    const double plateau = thresholds_.finish == Finish::open
                               ? limits::plateau_in_waits * longest_wait(stairs)
                               : limits::finale_share * length_;
    return rise.height > 0 && end_ - rise.stretch.to <= plateau ? std::optional(rise) : std::nullopt;
  }

  [[nodiscard]] bool is_gradual(const Rise& rise) const { return stairs_in(rise.stretch).size() > 2; }

  // Returns a steady rise that ends in the greatest fall, unless there are other falls like it.
  [[nodiscard]] std::optional<Rise> released_rise() const {
    const auto fall_at = [&](const Point& point) { return point.y - kept_.at(point.x); };
    const double fall = fall_at(std::ranges::max(floor_, {}, fall_at));
    if (fall <= thresholds_.least_rise || troughs_of(floor_, fall / 2).size() != 1) return std::nullopt;
    const auto is_near = [&](const Point& point) {
      return fall_at(point) >= (1 - 1 / limits::levels) * fall;
    };
    const PointSpan before(floor_.begin(),
                           std::ranges::find_if(floor_.rbegin(), floor_.rend(), is_near).base());
    const double base = std::max(lowest_of(before), before.back().y - fall);
    const auto is_low = [&](Point point) {
      return point.y <= std::lerp(base, before.back().y, 1 / limits::levels);
    };
    const double lowest = std::ranges::find_if(before.rbegin(), before.rend(), is_low)->x;
    // The fall may have given back only the end of a rise that began with the run.
    for (const double foot :
         {std::min(part(warmup_window.to, 1).from, lowest), part(warmup_window.to, 1).from, lowest}) {
      const PointSpan climb = inside(points_, {std::min(foot, before.back().x), before.back().x});
      if (climb.size() < fewest_samples || length_of(climb) < limits::moment_share * length_) continue;
      const SeriesJudge judge(climb, {.least_rise = thresholds_.least_rise,
                                      .large_rise = thresholds_.large_rise,
                                      .uneven_rise = thresholds_.uneven_rise,
                                      .rules = thresholds_.rules});
      const auto rise = judge.steady_rise_in(judge.part(0, 1), false);
      if (rise) return rise;
    }
    return std::nullopt;
  }

  [[nodiscard]] Rise last_tooth() const {
    return end_ < points_.back().x ? rise_through(Points{{end_, kept_.at(end_)}, points_.back()}) : Rise();
  }

  // One fall may be an epoch's end or a restart, and two troughs settle nothing if the second is higher.
  [[nodiscard]] bool has_too_few_teeth() const {
    const Rise tooth = last_tooth();
    const double least = std::max(least_, thresholds_.large_rise / 2);
    const std::vector<std::size_t> troughs =
        troughs_of(points_, std::max(least, (highest_of(floor_) - kept_.at(end_)) / 3));
    if (tooth.height <= least || troughs.empty() || troughs.size() > 2) return false;
    return troughs.size() == 1 ? tooth.stretch.length() > limits::plateau_share * length_
                               : kept_.gain_over({points_[troughs.front()].x, end_}) > least;
  }

  // Teeth that get ever higher keep nothing, and yet they may fill the memory.
  [[nodiscard]] std::optional<Rise> rise_of_peaks() const {
    Points peaks;
    double from = points_.front().x;
    const auto peak_until = [&](double to) {
      return std::ranges::max(inside(points_, {std::exchange(from, to), to}), {}, &Point::y);
    };
    for (const std::size_t trough : troughs_of(floor_, std::max(least_, thresholds_.large_rise)))
      peaks.push_back(peak_until(floor_[trough].x));
    if (const Point last = peak_until(points_.back().x); !peaks.empty() && last.y > peaks.back().y)
      peaks.push_back(last);
    if (thresholds_.has_free_memory || !keeps_pace(peaks, limits::straight_parts, limits::steady_pace) ||
        !std::ranges::is_sorted(peaks, {}, &Point::y))
      return std::nullopt;
    const Rise rise = rise_through(peaks);
    return rise.height > std::max(2 * least_, thresholds_.large_rise) && rise.stretch.to > part(0.5, 1).from
               ? std::optional(rise)
               : std::nullopt;
  }

  // Makes the verdict inconclusive if a large rise has not been seen to stop.
  void doubt(TrendVerdict& verdict, const std::optional<Rise>& last, bool rises_again) const {
    const auto set = [&](const Rise& rise, double more) {
      verdict.trend = Trend::inconclusive;
      verdict.transient_rise = rise;
      verdict.more_needed = more;
    };
    const Stretch span = before_finale(part(warmup_window.to, 1));
    const Points stairs = stairs_in(span);
    const double gain = kept_.gain_over(span);
    const auto is_lone_jump = [&](Point stair) {
      return kept_.gain_over({stair.x - limits::finale_share * length_, stair.x}) >
             limits::straight_pace * gain;
    };
    if (rises_again || has_too_few_teeth()) {
      set(last_tooth(), length_);
    } else if (last && thresholds_.finish != Finish::clean) {
      set(*last, thresholds_.plateau_share * length_);
    } else if (const auto peaks = rise_of_peaks()) {
      set(*peaks, length_);
    } else if (stairs.size() > 1 && std::ranges::none_of(stairs, is_lone_jump) &&
               kept_.gain_over({part(0.5, 1).from, span.to}) >
                   std::max(gain / 4, thresholds_.large_rise / 2) &&
               plateau_lacking(stairs) > 0) {
      set({{span.from, stairs.back().x}, gain, rise_through(stairs).slope},
          std::min(plateau_lacking(stairs), 2 * length_));
    }
  }

  [[nodiscard]] Stretch before_finale(Stretch stretch) const {
    const auto last = thresholds_.finish == Finish::clean ? last_rise() : std::nullopt;
    if (last && last->stretch.from > stretch.from) stretch.to = last->stretch.from;
    return stretch;
  }

  // Steady growth cannot be faster than kept memory rose in any late stretch.
  [[nodiscard]] TrendVerdict level() const {
    TrendVerdict verdict;
    const Stretch run = before_finale(part(warmup_window.to, 1));
    verdict.trend = kept_.gain_over(run) > least_ ? Trend::levels_off : Trend::flat;
    verdict.detectable_slope = unlimited;
    for (const double from : {0.5, 0.75}) {
      const Stretch late{std::lerp(points_.front().x, run.to, from), run.to};
      const double pace = kept_.gain_over(late) / late.length();
      const double hidden = pace + (least_ + noise_) / late.length();
      if (hidden >= verdict.detectable_slope) continue;
      verdict.detectable_slope = hidden;
      // A series that falls keeps nothing, so the low end of its interval comes from the series itself.
      const double fall = pace_over(floor_, late);
      verdict.slope = {pace, std::min(pace - noise_ / late.length(), fall), pace + noise_ / late.length()};
    }
    return verdict;
  }

  [[nodiscard]] TrendVerdict growing(TrendVerdict verdict, const Rise& rise, bool released) const {
    verdict.trend = Trend::growing;
    verdict.slope = rise.slope;
    verdict.judged = rise.stretch;
    verdict.released = released;
    verdict.transient_rise.reset();
    verdict.detectable_slope = std::min(2 * least_ / length_, rise.slope.value);
    return verdict;
  }

  TrendThresholds thresholds_;
  PointSpan all_;
  PointSpan points_;  // These end before the teardown.
  double length_ = length_of(points_);
  Points floor_ = floors(points_, recorded_samples / 2);
  Kept kept_{points_};
  double noise_ = has(Rule::noise) ? std::max(kept_.noise(), thresholds_.noise) : 0;
  double least_ = std::max(thresholds_.least_rise, noise_);
  // What follows this moment may yet be given back, so it proves nothing.
  double end_ = has(Rule::last_tooth) ? foot_of_last_tooth() : points_.back().x;
};

}  // namespace

TrendVerdict verdict_for(PointSpan points, const TrendThresholds& thresholds) {
  return points.size() < fewest_samples ? TrendVerdict() : SeriesJudge(points, thresholds).verdict();
}

}  // namespace memslope
