// From what was written to numbers, and from those to bytes.
#include "logs/steps.h"

namespace memslope {
namespace {

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

// Zero where the number has no mark, or reads either way.
char decimal_mark_of(std::string_view number) {
  const auto last = number.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  if (number.size() == last + 4 && matches(number, R"([+-]?[1-9]\d{0,2}[.,]\d+$)")) return 0;
  return number.find(number[last]) == last ? number[last] : other_mark(number[last]);
}

char evident_mark(const Entries& entries) {
  for (const Entry& entry : entries) {
    if (const char mark = entry.is_number() ? decimal_mark_of(entry.text) : '\0') return mark;
  }
  return 0;
}

// For numbers such as 1,234, which read either way. A scale of one is for steps and bytes, which are whole.
char decimal_mark_for(const Entries& entries, const Log& log, double scale, Strings& notes) {
  if (!log.options.decimal_mark.empty()) return log.options.decimal_mark.front();
  if (const char mark = evident_mark(entries)) return mark;
  const auto has_mark = [](const Entry& entry) { return has(entry.text, '.') || has(entry.text, ','); };
  const auto number = std::ranges::find_if(entries, has_mark);
  if (number == entries.end()) return '.';
  const bool has_comma = has(number->text, ',');
  if (number->kind == Kind::bytes && log.options.unit.empty()) scale = number->scale;
  // Under 1000 a number with decimals would still have its mark.
  const auto is_bare = [&](auto& one) {
    return one.scale == number->scale && matches(one.text, R"(\d{3}$)");
  };
  const bool is_whole = scale == 1 || (scale == kibibyte && log.delimiter == ';');
  if (is_whole || std::ranges::any_of(entries, is_bare)) return has_comma ? '.' : ',';
  for (const Column& other : log.columns) {
    if (const char mark = evident_mark(other.entries)) return mark;
  }
  // English use is assumed, except where the other reading is as likely: 1,204 GiB, or 303.180 KiB.
  const auto what = fmt::format("line {}: '{}' may have decimals or thousands", number->line, number->text);
  if (log.delimiter == ';' || (has_comma ? scale >= 1e9 : scale > 0 && scale <= kibibyte))
    throw InputError(what + "; name the decimal mark with --decimal . or --decimal ,");
  notes.push_back("On " + what + ". It is read as in English; otherwise pass --decimal ,");
  return '.';
}

double parse_number(const Entry& entry, char mark) {
  std::string plain(entry.text);
  std::erase_if(plain, [&](char each) { return each != mark && has(std::string_view(".,'_ +"), each); });
  std::ranges::replace(plain, mark, '.');
  char* end = nullptr;
  const double value = std::strtod(plain.c_str(), &end);
  constexpr double largest = 1e100;  // its square must not overflow
  if (*end == 0 && std::abs(value) < largest && decimal_mark_of(entry.text) != other_mark(mark)) return value;
  throw InputError(fmt::format("line {}: '{}' is no number with --decimal {}", entry.line, entry.text, mark));
}

Numbers parse_numbers(const Entries& entries, char mark) {
  Numbers numbers;
  for (const Entry& entry : entries) numbers.push_back(parse_number(entry, mark));
  return numbers;
}

// What the last digit is worth: 0.01 in "2.15", and 100 in "1.5e3".
double last_digit_of(std::string_view number, char mark) {
  const std::size_t end = std::min(number.size(), number.find_first_of("eE"));
  const double decimals = has(number, mark) ? static_cast<double>(end - number.find(mark) - 1) : 0;
  return std::pow(10, (end < number.size() ? std::stod(std::string(number.substr(end + 1))) : 0) - decimals);
}

// It has the name of a field in /proc, or is always whole pages.
bool is_from_the_kernel(const Column& column, const Numbers& numbers) {
  return matches(column.name, R"(.*\b(Vm[A-Z]|Mem[A-Z]|[RP]ss|Anon|Swap[A-Z]|Private_|Shmem))") ||
         (numbers.size() >= fewest_samples &&
          std::ranges::all_of(numbers, [](double each) { return std::fmod(each, 4) == 0; }) &&
          std::ranges::any_of(numbers, [](double each) { return std::fmod(each, 10) != 0; }));
}

// What a bare number is in: the unit that suits the sizes around it, or else that of psutil, ps, top or free.
double unstated_unit(const Column& column, const Numbers& numbers, const Log& log) {
  const auto power_near = [](double ratio) { return std::exp2(10 * std::round(std::log2(1 + ratio) / 10)); };
  for (std::size_t at = 1; at < numbers.size() && column.kind == Kind::bytes; ++at) {
    const auto [bare, sized] = column.entries[at].scale == 0 ? std::pair(at, at - 1) : std::pair(at - 1, at);
    const double scale = column.entries[sized].scale;
    if (column.entries[bare].scale > 0 || scale == 0 || numbers[bare] * numbers[sized] <= 0) continue;
    const double ratio = numbers[sized] / numbers[bare];
    return std::abs(std::log2(ratio)) < 5 ? scale : power_near(ratio * scale);
  }
  const double stated = std::ranges::max(column.entries, {}, &Entry::scale).scale;
  if (column.kind == Kind::bytes && stated > 0) return stated;
  if (column.kind != Kind::percent && any_says(log.columns, "svmem|pmem|pfullmem")) return 1;
  if (column.kind == Kind::percent || log.delimiter != blanks) return 0;
  const bool is_of_ps = has(Strings{"RSS", "RSZ", "VSZ", "RES", "VIRT", "SHR"}, column.name);
  if (is_of_ps && any_says(log.columns, "pid|mem|vsz|cmd|command|elapsed")) return kibibyte;
  const auto total = std::ranges::find(log.columns, "total", &Column::name);
  if (total == log.columns.end() || !any_says(log.columns, "^shared$")) return 0;
  // `free` does not name its unit. This one gives the machine between 2 GiB and 2 TiB.
  return power_near(64 * gibibyte / (1 + std::abs(total->entries[0].roughly())));
}

}  // namespace

Numbers read_numbers(const Entries& entries, const Log& log, double scale, Strings& notes) {
  return parse_numbers(entries, decimal_mark_for(entries, log, scale, notes));
}

Numbers read_sizes(const Column& column, const Log& log, LogSeries& series) {
  const std::string& unit = log.options.unit;
  if (!unit.empty() && !bytes_per(unit))
    throw unknown_name("unit", unit, {"B", "KiB", "MiB", "GiB", "kB", "MB", "GB"});
  const bool is_size = column.kind == Kind::bytes;
  const auto [least, most] = std::ranges::minmax(column.entries, {}, &Entry::scale);
  const bool all_sized = is_size && least.scale > 0;
  if (all_sized && !unit.empty() && least.scale != most.scale)
    throw InputError("its values have several units of their own, so --unit cannot apply");
  double usual = bytes_per(unit).value_or(all_sized ? least.scale : is_size ? unit_in(column.name).scale : 0);
  const char mark = decimal_mark_for(column.entries, log, usual, series.notes);
  Numbers values = parse_numbers(column.entries, mark);
  const bool is_guess = usual == 0;
  if (is_guess) usual = unstated_unit(column, values, log);
  if (is_guess && usual > 0)
    series.notes.push_back("The unit of bare numbers is taken as " + format_amount(usual) + "; see --unit.");
  series.unit = usual > 0 ? Unit::bytes : Unit::unknown;
  const bool keep_units = is_size && !(all_sized && !unit.empty());
  const bool is_kib =
      unit.empty() && (all_sized ? most.scale : usual) == 1000 && is_from_the_kernel(column, values);
  if (is_kib) series.notes.emplace_back("kB is read as KiB, as Linux means it; see --unit.");
  double largest_scale = 0;
  for (std::size_t at = 0; const Entry& entry : column.entries) {
    const double scale = is_kib                          ? kibibyte
                         : keep_units && entry.scale > 0 ? entry.scale
                                                         : std::max(usual, 1.0);
    values[at++] *= scale;
    // Zeros at the end may have been left out, so the finest digit in the last half's largest unit counts.
    if (2 * at <= values.size()) continue;
    if (scale > largest_scale) series.resolution = unlimited;
    largest_scale = std::max(largest_scale, scale);
    if (scale == largest_scale)
      series.resolution = std::min(series.resolution, scale * last_digit_of(entry.text, mark));
  }
  return values;
}

}  // namespace memslope
