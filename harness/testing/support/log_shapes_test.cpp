// Seeded series in each shape, saved in each way, must be read back value for value.
#include "testing/support/log_shapes.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "logs/log.h"

namespace memslope {
namespace {

struct WrittenLog {
  std::string text;
  std::vector<std::vector<double>> bytes;  // by thing, and then by reading
  double x_per_reading = 1;
};

std::string in_utf16(const std::string& text, bool big_endian) {
  std::string wide = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char letter : text) wide += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  return wide;
}

WrittenLog write_log(const LogShape& shape, unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  const int readings = 20 + below(60);
  const int things = shape.title ? 1 + below(4) : 1;
  const int header_way =
      shape.is_listing ? below(shape.is_known_by_rows ? 3 : 2) : 0;  // once, each time, never
  const bool dated = shape.is_listing && header_way > 0 && below(2) == 0;
  std::vector<long> starts;
  std::vector<long> slopes;
  for (int thing = 0; thing < things; ++thing) {
    starts.push_back(200'000 + 3'000'000L * thing + below(1'000'000));
    slopes.push_back(below(3) == 0 ? 0 : below(30'000));
  }

  WrittenLog log{.bytes = std::vector<std::vector<double>>(things)};
  if (dated || shape.along == LogShape::Along::seconds) log.x_per_reading = seconds_between_readings;
  for (int reading = 0; reading < readings; ++reading) {
    if (dated) log.text += fmt::format("Mon Mar  9 {} UTC 2026\n", time_of_reading(reading));
    if (header_way == 1 || (header_way == 0 && reading == 0)) log.text += shape.header + "\n";
    for (int thing = 0; thing < things; ++thing) {
      const long kib = starts[thing] + slopes[thing] * reading + below(2000);
      log.text += shape.row({reading, thing, kib}) + "\n";
      log.bytes[thing].push_back(static_cast<double>(kib) * kibibyte);
    }
  }
  if (below(3) == 0) log.text = replace_all(log.text, "\n", "\r\n");
  if (below(5) == 0) log.text = in_utf16(log.text, below(2) == 0);
  return log;
}

// Empty if every series was read as it was written, and nothing else.
std::string misreading_of(const LogShape& shape, const WrittenLog& log) {
  const std::vector<LogSeries> read = read_log(log.text, {});
  if (read.size() != log.bytes.size())
    return fmt::format("{} series, the last '{}'", read.size(), read.back().name);
  for (std::size_t thing = 0; thing < read.size(); ++thing) {
    const LogSeries& series = read[thing];
    const std::vector<double>& bytes = log.bytes[thing];
    if (read.size() > 1 && series.name.find(shape.title(static_cast<int>(thing))) == std::string::npos)
      return "the name " + series.name;
    if (series.unit != Unit::bytes || (series.axis == Axis::second) != (log.x_per_reading > 1))
      return "the unit or axis of " + series.name;
    if (series.points.size() != bytes.size()) return fmt::format("{} values", series.points.size());
    for (std::size_t reading = 0; reading < bytes.size(); ++reading) {
      const auto [x, y] = series.points[reading];
      if (std::abs(x - static_cast<double>(reading) * log.x_per_reading) > 0.1 ||
          std::abs(y + (shape.falls ? std::ranges::min(bytes) : 0) - bytes[reading]) > shape.rounding)
        return fmt::format("{} at {} in '{}', for {} in reading {}", y, x, series.name, bytes[reading],
                           reading);
    }
  }
  return "";
}

TEST(LogShapes, AreReadAsTheyWereWritten) {
  for (const LogShape& shape : log_shapes()) {
    for (unsigned seed = 0; seed < 50; ++seed) {
      const WrittenLog log = write_log(shape, seed);
      std::string misreading;
      try {
        misreading = misreading_of(shape, log);
      } catch (const std::exception& error) {
        misreading = error.what();
      }
      EXPECT_EQ(misreading, "") << shape.name << ", seed " << seed << "\n" << log.text.substr(0, 600);
      if (!misreading.empty()) break;
    }
  }
}

}  // namespace
}  // namespace memslope
