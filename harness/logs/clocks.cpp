// Dates, times of day and stopwatch readings.
#include <chrono>

#include "logs/steps.h"

namespace memslope {
namespace {

constexpr double day_seconds = 86400;

const boost::regex clock_pattern(R"((?x)
      (?: (?<date>\d{4}|\d\d?) ([-/.]) (?<date2>\d\d?) \2 (?<date3>\d{1,4}) (?: ,?[ T_]? (?=\d\d?:\d) )?
        | (?<days>\d{1,4}) - (?=\d\d:\d\d:) )?
      (?: (?<first>\d\d?) : (?: (?<middle>\d\d?) : )? (?<last>\d\d) (?!\d) (?: [.,](?<fraction>\d+) )?
          (?(1) (?: (?<sign>[+-]) (?<zone>\d\d?) :? (?<zone2>\d\d)? )? )
          (?: (?: Z | \ UTC | \ (?<half>[AaPp])[Mm] ) (?![A-Za-z]) )? )?)");

double time_in(const boost::cmatch& parts, bool is_stopwatch) {
  const auto number = [&](const char* part) { return parts[part].matched ? std::stoi(parts[part]) : 0; };
  int first = number("first");
  if (parts["half"].matched) first = first % 12 + (lowercase(parts.str("half")) == "p" ? 12 : 0);
  const int zone = (parts["sign"] == "-" ? -60 : 60) * (number("zone") * 60 + number("zone2"));
  const bool in_minutes = !parts["fraction"].matched && (!is_stopwatch || parts["date"].matched);
  const int seconds = parts["middle"].matched ? first * 3600 + number("middle") * 60 + number("last")
                                              : (first * 60 + number("last")) * (in_minutes ? 60 : 1);
  return number("days") * day_seconds + seconds + std::stod("0." + parts.str("fraction")) - zone;
}

// Infinite if the date is impossible in that order.
double date_in(const boost::cmatch& parts, bool day_first) {
  std::array date = {std::stoi(parts["date"]), std::stoi(parts["date2"]), std::stoi(parts["date3"])};
  if (date[0] < 100) date = {date[2], date[day_first ? 1 : 0], date[day_first ? 0 : 1]};
  const auto day = std::chrono::year(date[0]) / date[1] / date[2];
  return day.ok() ? std::chrono::sys_days(day).time_since_epoch().count() * day_seconds : unlimited;
}

}  // namespace

std::size_t clock_length(std::string_view text) {
  // Most values are plain numbers, which need not wait for the pattern.
  const std::size_t end = text.find_first_not_of("0123456789");
  if (end == 0 || end > 4) return 0;
  if (text[end] != ':' && text[end] != '-' && !has(text.substr(end + 1, 3), text[end])) return 0;
  const boost::cmatch& match = match_start(text, clock_pattern);
  return match["date"].matched || match["first"].matched ? match.length() : 0;
}

Numbers read_clocks(const std::string& name, const Entries& entries, Words& notes) {
  const auto is_short = [](const Entry& entry) { return entry.text.size() <= 5; };
  const auto is_no_hour = [](const Entry& entry) { return entry.text.size() == 5 && entry.text > "24"; };
  const bool is_stopwatch = says(name, "elapsed") || std::ranges::any_of(entries, is_no_hour);
  if (std::ranges::all_of(entries, is_short))
    notes.push_back(fmt::format("{} is read as {}.", entries.back().text, is_stopwatch ? "mm:ss" : "hh:mm"));
  std::array<Numbers, 2> orders;  // with the day first, and with the month
  for (double midnights = 0; const Entry& entry : entries) {
    const boost::cmatch& parts = match_start(entry.text, clock_pattern);
    const double time = time_in(parts, is_stopwatch);
    if (!is_stopwatch && !orders[0].empty() && midnights + time < orders[0].back() - day_seconds / 2)
      midnights += day_seconds;
    for (Numbers& order : orders)
      order.push_back(time + (parts["date"].matched ? date_in(parts, &order == orders.data()) : midnights));
  }
  // Read in the wrong order, the next day is a month away, or does not exist.
  const auto span = [](auto& all) { return std::ranges::max(all) - std::min(std::ranges::min(all), 1e15); };
  const auto [shorter, longer] = std::minmax({span(orders[0]), span(orders[1])});
  if (shorter == unlimited)
    throw InputError(fmt::format("'{}' has an impossible date; its first is '{}'", name, entries[0].text));
  const bool day_first = span(orders[0]) == shorter;
  if (longer < unlimited && longer > shorter + 1)
    notes.push_back(fmt::format("Dates are read with the {} first.", day_first ? "day" : "month"));
  return orders.at(day_first ? 0 : 1);
}

}  // namespace memslope
