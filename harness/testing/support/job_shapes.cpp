#include "testing/support/job_shapes.h"

#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <csignal>

#include "diagnose/diagnose.h"
#include "testing/support/random.h"

namespace memslope {
namespace {

double mebibytes(Random& random, double low, double high) {
  return std::exp(between(random, std::log(low), std::log(high))) * mebibyte;
}

double ramp(double time, double from, double to) { return std::clamp((time - from) / (to - from), 0.0, 1.0); }

// What lies between a job's start-up and its teardown. Times count from the end of start-up.
struct Script {
  double seconds = 0;
  std::function<double(double)> kept;
  std::function<bool(double)> works = [](double) { return true; };
  double teardown = 0;  // zero for a death
};

Script script_of(Random& random) {
  return {.seconds = between(random, 8, 20), .teardown = between(random, 0.1, 2)};
}

// No steps are marked, so the counters are read inside steps, among their temporaries.
Capture run(const Script& script, Random& random) {
  constexpr double model = 200 * mebibyte;
  const double start_up = between(random, 1, 3);
  const double step = std::exp(between(random, std::log(0.005), std::log(0.15)));
  const double temporaries = mebibytes(random, 0.1, 200);
  const double share_with_temporaries = between(random, 0.3, 0.85);
  const double between_readings = between(random, 0.05, 0.2);
  boost::random::normal_distribution<> normal;

  Capture job{.ending = script.teardown > 0 ? Ending() : Ending{Ending::Kind::signalled, SIGKILL},
              .exit_status = script.teardown > 0 ? 0 : 128 + SIGKILL,
              .seconds = start_up + script.seconds + script.teardown};
  double wander = 0;
  double next_reading = 0;
  for (double time = 0; time < job.seconds;) {
    const double own = time - start_up;
    const bool is_inside = own > 0 && own < script.seconds;
    const bool works = !is_inside || script.works(own);
    const double left = 1 - ramp(own, script.seconds, job.seconds - start_up + 1e-9);
    const double kept =
        (model * ramp(time, 0, start_up) + (own > 0 ? script.kept(std::min(own, script.seconds)) : 0)) * left;
    const double place = std::fmod(time / step, 1) / share_with_temporaries;
    const double in_step = is_inside && works && place < 1 ? temporaries * std::min(1.0, 2 * place) : 0;
    job.by_time.tree[Layer::heap].add(time, kept + in_step + (works ? between(random, 0, 4 * kibibyte) : 0));
    if (time >= next_reading) {
      if (works) wander = 0.8 * wander + 0.6 * normal(random);
      job.by_time.tree[Layer::footprint].add(
          time, kept + (own > 0 ? temporaries * left : 0) + wander * mebibyte / 4);
      next_reading = time + between_readings;
    }
    const double tick = between(random, 0.005, 0.007);
    ActivityCounters& activity = job.activity;
    activity.cpu_seconds.add(time, activity.cpu_seconds.last() + (works ? tick : 0));
    activity.wakings.add(time, activity.wakings.last() + (works ? 1 : 0));
    activity.code_loaded.add(time, 1000 * ramp(time, 0, start_up));
    time += tick;
  }
  return job;
}

Script leak_that_starts_late(Random& random) {
  Script script = script_of(random);
  script.kept = [height = mebibytes(random, 5, 500), from = script.seconds * between(random, 0.6, 0.85),
                 to = script.seconds](double time) { return height * ramp(time, from, to); };
  return script;
}

Script bursts(Random& random, double leak) {
  Script script = script_of(random);
  const double burst = between(random, 0.5, 2);
  const double period = burst + between(random, 1, 3);
  const double count = std::floor(between(random, 4, 8));
  script.seconds = count * period + between(random, 2, 20);
  script.works = [=](double time) { return time < count * period && std::fmod(time, period) < burst; };
  script.kept = [=](double time) {
    return leak * std::min(count, std::floor(time / period) + ramp(std::fmod(time, period), 0, burst));
  };
  return script;
}

Script leak_then_teardown(Random& random) {
  Script script = script_of(random);
  script.kept = [slope = mebibytes(random, 0.2, 50)](double time) { return slope * time; };
  script.teardown = between(random, 0.5, 5);
  return script;
}

Script death(Random& random) {
  Script script = script_of(random);
  script.kept = [height = mebibytes(random, 300, 4000), from = script.seconds - between(random, 0.2, 2),
                 to = script.seconds](double time) { return height * ramp(time, from, to); };
  script.teardown = 0;
  return script;
}

// It takes its memory at once or batch by batch, and training then goes on.
Script large_evaluation(Random& random) {
  Script script = script_of(random);
  const double length = script.seconds * between(random, 0.05, 0.25);
  const double from = between(random, 1, script.seconds - length - 3);
  const double filled = from + length * between(random, 0.01, 1);
  script.kept = [=, height = mebibytes(random, 20, 2000)](double time) {
    return time < from + length ? height * ramp(time, from, filled) : 0;
  };
  return script;
}

Script final_checkpoint(Random& random) {
  Script script = script_of(random);
  const double filled = script.seconds - between(random, 0, 1);
  script.kept = [=, height = mebibytes(random, 20, 2000), from = filled - between(random, 0.01, 0.6)](
                    double time) { return height * ramp(time, from, filled); };
  return script;
}

Script cache_that_fills(Random& random) {
  Script script = script_of(random);
  script.kept = [height = mebibytes(random, 20, 2000), full = script.seconds * between(random, 0.15, 0.6)](
                    double time) { return height * ramp(time, 0, full); };
  return script;
}

Script collection_at_each_epoch(Random& random) {
  Script script = script_of(random);
  script.kept = [height = mebibytes(random, 5, 500), epoch = script.seconds / between(random, 2, 20)](
                    double time) { return height * std::fmod(time / epoch, 1); };
  return script;
}

JobShape shape(std::string name, bool grows, const std::function<Script(Random&)>& draw_script) {
  return {std::move(name), grows, [=](Random& random) { return run(draw_script(random), random); }};
}

}  // namespace

std::vector<JobShape> job_shapes() {
  return {shape("late leak", true, leak_that_starts_late),
          shape("leaking bursts, with idle gaps", true,
                [](Random& random) { return bursts(random, mebibytes(random, 1, 100)); }),
          shape("leak, then teardown", true, leak_then_teardown),
          shape("death", true, death),
          shape("a large evaluation", false, large_evaluation),
          shape("a final checkpoint", false, final_checkpoint),
          shape("a cache that fills", false, cache_that_fills),
          shape("collection at each epoch", false, collection_at_each_epoch),
          shape("healthy bursts, with idle gaps", false, [](Random& random) { return bursts(random, 0); })};
}

JobRates rates_for(const JobShape& shape, std::size_t runs) {
  std::seed_seq seed(shape.name.begin(), shape.name.end());
  Random random(seed);
  JobRates rates;
  for (std::size_t run = 0; run < runs; ++run) {
    const Trend trend = diagnose(shape.draw(random)).result.judged.trend;
    if (trend == Trend::growing) ++rates.growing;
    if (trend == Trend::inconclusive) ++rates.inconclusive;
  }
  return {rates.growing / static_cast<double>(runs), rates.inconclusive / static_cast<double>(runs)};
}

}  // namespace memslope
