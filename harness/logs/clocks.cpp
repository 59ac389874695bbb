// Dates, times of day and stopwatch readings.
#include <chrono>

#include "logs/steps.h"

namespace memslope {
namespace {

// Where a clock's parts are depends only on where its digits are, so each such shape is matched once.
const boost::smatch& parts_of(std::string_view text) {
  static const boost::regex clock(R"((?x)
      (?: (?<date>\d{4}|\d\d?) ([-/.]) (?<date2>\d\d?) \2 (?<date3>\d{1,4}) (?: ,?[ T_]? (?=\d\d?:\d) )?
        | (?<days>\d{1,4}) - (?=\d\d:\d\d:\d\d\b) )?
      (?: (?<first>\d\d?) : (?: (?<middle>\d\d?) : )? (?<last>\d\d) (?!\d) (?: [.,](?<fraction>\d{1,9}) )?
          (?(1) (?: (?<sign>[+-]) (?<zone>\d\d?) :? (?<zone2>\d\d)? )? )
          (?: (?: Z | \ UTC | \ (?<half>[AaPp])[Mm] ) (?![A-Za-z]) )? )?)");
  thread_local std::map<std::string, boost::smatch> known;
  std::string shape(text.substr(0, 42));
  std::ranges::replace_if(shape, [](char letter) { return letter > '0' && letter <= '9'; }, '0');
  if (known.size() > 10000) known.clear();
  const auto [found, added] = known.try_emplace(shape);
  if (added) boost::regex_search(found->first, found->second, clock, boost::match_continuous);
  return found->second;
}

// With the day first, and with the month. Infinite if the date is impossible in that order.
std::array<double, 2> seconds_of(std::string_view text, bool is_stopwatch) {
  const boost::smatch& parts = parts_of(text);
  const auto number = [&](const char* at) {
    return parts[at].matched ? std::stoi(std::string(text.substr(parts.position(at), parts.length(at)))) : 0;
  };
  int first = number("first");
  if (parts["half"].matched) first = first % 12 + (lowercase(parts.str("half")) == "p" ? 12 : 0);
  const bool in_minutes = !parts["fraction"].matched && (!is_stopwatch || parts["date"].matched);
  double time = parts["middle"].matched ? first * 3600 + number("middle") * 60 + number("last")
                                        : (first * 60 + number("last")) * (in_minutes ? 60 : 1);
  time += number("days") * one_day + number("fraction") / std::pow(10, parts.length("fraction"));
  time += (parts["sign"] == "-" ? 60 : -60) * (number("zone") * 60 + number("zone2"));
  if (!parts["date"].matched) return {time, time};
  const auto on = [&](int year, int month, int day) {
    const auto date = std::chrono::year(year) / month / day;
    return time + one_day * (date.ok() ? std::chrono::sys_days(date).time_since_epoch().count() : unlimited);
  };
  const auto [one, two, three] = std::array{number("date"), number("date2"), number("date3")};
  if (one >= 100) return {on(one, two, three), on(one, two, three)};
  return {on(three, two, one), on(three, one, two)};
}

}  // namespace

std::size_t clock_length(std::string_view text) {
  // Most values are plain numbers, which need not wait for the pattern.
  const std::size_t end = text.find_first_not_of("0123456789");
  if (end == 0 || end > 4) return 0;
  if (text[end] != ':' && text[end] != '-' && !has(text.substr(end + 1, 3), text[end])) return 0;
  return parts_of(text).length();
}

Numbers read_clocks(const std::string& name, const Entries& entries, Strings& notes) {
  const auto is_no_hour = [](const Entry& entry) { return entry.text.size() == 5 && entry.text > "24"; };
  const bool is_stopwatch = says(name, "elapsed") || std::ranges::any_of(entries, is_no_hour);
  if (std::ranges::all_of(entries, &Entry::is_short))
    notes.push_back(fmt::format("{} is read as {}.", entries.back().text, is_stopwatch ? "mm:ss" : "hh:mm"));
  std::array<Numbers, 2> orders;
  for (double midnights = 0, last = 0; const Entry& entry : entries) {
    const auto [day_first, month_first] = seconds_of(entry.text, is_stopwatch);
    const bool wraps = std::abs(last) < one_day && !is_stopwatch;
    if (std::exchange(last, day_first) > day_first + one_day / 2 && wraps) midnights += one_day;
    orders[0].push_back(day_first + midnights);
    orders[1].push_back(month_first + midnights);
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
