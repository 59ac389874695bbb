// Usage: history_benchmark RECORD. Prints how well `history` does on nights that are made from the record's
// repeats, as Markdown, and fails if a target is missed.
#include <fmt/format.h>
#include <sys/resource.h>

#include <cmath>
#include <iostream>

#include "base/clock.h"
#include "history/history.h"
#include "record/json.h"
#include "testing/support/nights.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

constexpr int month = 30;
constexpr int months = 200;
constexpr int drift_nights = 10;

// The legs of the nightly workflow come to about this many cells.
constexpr std::size_t cells_in_a_night = 2100;

int false_alarms(NightMaker& maker) {
  int alarms = 0;
  for (int each = 0; each < months; ++each) {
    std::vector<Night> nights;
    nights.reserve(month);
    for (int number = 0; number < month; ++number) nights.push_back(night_of(maker.night(number)));
    alarms += history_of(nights).cells.empty() ? 0 : 1;
  }
  return alarms;
}

struct Score {
  int right = 0;
  int planted = 0;
};

// Plants the same change in every counted leak. It is found rightly if it is one shift, dated at most `slack`
// late.
void plant(NightMaker& maker, int first, int length, int slack, double (*factor)(int since), Score& score) {
  const auto leaks = maker.counted_leaks();
  std::vector<Night> nights;
  for (int number = 0; number < length; ++number) {
    Record night = maker.night(number);
    for (const auto& [id, layer] : leaks)
      scale_slope(night, id, layer, number < first ? 1 : factor(number - first));
    nights.push_back(night_of(night));
  }
  std::map<std::pair<std::string, Layer>, std::vector<int>> found;
  for (const CellHistory& cell : history_of(nights).cells) {
    for (const Turn& turn : cell.turns) {
      for (const GaugeShift& moved : turn.shifts)
        found[{cell.name, moved.gauge.layer}].push_back(static_cast<int>(turn.night));
    }
  }
  for (const auto& leak : leaks) {
    const std::vector<int>& dates = found[leak];
    ++score.planted;
    if (dates.size() == 1 && dates[0] >= first && dates[0] <= first + slack)
      ++score.right;
    else
      std::cerr << "missed, from night " << first << ": " << leak.first << "\n";
  }
}

struct Cost {
  double seconds = 0;
  double memory = 0;
  double bytes = 0;
  double packed_night = 0;
};

// Each night holds the matrix several times over, as if on several versions of libtorch.
Cost cost_of_a_year(NightMaker& maker) {
  const Sandbox sandbox;
  for (int number = 0; number < month; ++number) {
    Record night;
    for (int leg = 0; night.cells.size() < cells_in_a_night; ++leg) {
      Record part = maker.night(number);
      for (Result& cell : part.cells) {
        Facts facts = part.environment_of(cell);
        facts["libtorch"] = fmt::format("2.{}.0", leg);
        cell.environment = part.add_environment(facts);
      }
      night.absorb(part);
    }
    night.cells.resize(cells_in_a_night);
    sandbox.write("whole.json", to_json_text(night));
    (void)sandbox.shell(fmt::format(
        "\"$memslope\" merge whole.json --brief --samples 2 --out kept && mv kept/results.json {}.month",
        number));
  }
  // Writing a record takes far longer than reading it, so the month is used twelve times, under new dates.
  Cost cost;
  for (int number = 0; number < 365; ++number) {
    const std::string text =
        read_input(sandbox.path() / fmt::format("{}.month", number % month), std::size_t{1} << 30);
    sandbox.write(fmt::format("night-{}.json", number),
                  replace_all(text, start_of_night(number % month), start_of_night(number)));
    cost.bytes += static_cast<double>(text.size());
  }
  cost.packed_night = std::stod(sandbox.shell("gzip <night-0.json | wc -c").output);
  std::vector<double> seconds;
  for (int run = 0; run < 3; ++run) {
    const double start = now();
    const Outcome outcome = sandbox.shell("\"$memslope\" history night-*.json --format html");
    if (outcome.status > 1) throw std::runtime_error(outcome.errors);
    seconds.push_back(now() - start);
  }
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  cost.seconds = median(seconds);
  cost.memory = static_cast<double>(usage.ru_maxrss) * 1024;
  return cost;
}

bool meets_targets(const Record& repeated) {
  NightMaker maker(repeated, 1);
  const int alarms = false_alarms(maker);
  Score steps;
  Score drifts;
  for (const int first : {1, 8, 15, 22, month - 1})
    plant(maker, first, month, 0, [](int) { return 1.15; }, steps);
  for (const int first : {0, 5, 10, 20})
    plant(
        maker, first, first + drift_nights, drift_nights, [](int since) { return std::pow(1.03, since + 1); },
        drifts);
  const Cost year = cost_of_a_year(maker);

  std::cout << fmt::format(
      "| On made-up nights | Result |\n|---|---|\n"
      "| Steady months of {} cells with a false alarm in any | {} of {} |\n"
      "| Steps of 15% in a counted slope that are dated to their night | {} of {} |\n"
      "| Drifts of 3% a night that are found within {} nights | {} of {} |\n"
      "| A year of {} cells a night, which is {} of records: median time of 3 runs, and peak memory | {}, {} "
      "|\n"
      "| One such night, compressed | {} |\n",
      maker.night(0).cells.size(), alarms, months, steps.right, steps.planted, drift_nights, drifts.right,
      drifts.planted, cells_in_a_night, format_amount(year.bytes), format_duration(year.seconds),
      format_amount(year.memory), format_amount(year.packed_night));
  const auto mostly = [](Score score) { return score.right >= 0.95 * score.planted; };
  return alarms < 0.05 * months && mostly(steps) && mostly(drifts) && year.seconds < 60 &&
         year.memory < 2 * gibibyte;
}

}  // namespace
}  // namespace memslope

int main(int count, char** words) {
  try {
    if (count != 2) throw std::runtime_error("usage: history_benchmark RECORD");
    return memslope::meets_targets(memslope::read_record(words[1])) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
