#include "record/record.h"

#include <fmt/format.h>

#include <array>

namespace memslope {

std::string Record::add_environment(const Facts& facts) {
  std::string content;
  for (const auto& [name, value] : facts) content += fmt::format("{}={}\n", name, value);
  std::string key = digest(content).substr(0, 8);
  environments[key] = facts;
  return key;
}

void Record::absorb(const Record& addition) {
  environments.insert(addition.environments.begin(), addition.environments.end());
  cells.insert(cells.end(), addition.cells.begin(), addition.cells.end());
  for (const CaseNote& note : addition.cases) {
    if (std::ranges::find(cases, note.id, &CaseNote::id) == cases.end()) cases.push_back(note);
  }
}

const char* name_of(Status status) {
  constexpr std::array names = {"pass", "fail", "skip", "error"};
  return names.at(static_cast<std::size_t>(status));
}

const char* name_of(Role role) {
  constexpr std::array names = {"fault", "remedy", "control", "guard"};
  return names.at(static_cast<std::size_t>(role));
}

Series make_series(PointSpan points, Unit unit, double least_rise) {
  return {fit_trend(points, least_rise), unit, thin(points, recorded_samples)};
}

const Series* find_series(const SeriesByName& series, const std::string& name) {
  const auto found = series.find(name);
  return found == series.end() ? nullptr : &found->second;
}

std::string format_slope(double slope, Unit unit, const std::string& axis) {
  return format_amount(slope, unit) + "/" + (axis == "second" ? "s" : axis);
}

std::string describe_slope(const Series& series, const std::string& axis) {
  if (!series.slope) return "too few samples for a slope";
  return fmt::format("{} (95%: {} to {})", format_slope(series.slope->value, series.unit, axis),
                     format_amount(series.slope->low, series.unit),
                     format_amount(series.slope->high, series.unit));
}

std::string allocator_family(const std::string& allocator) {
  return allocator.starts_with("glibc-") && !has(allocator, '/') ? "glibc" : allocator;
}

Facts setting_of(Facts environment) {
  environment.erase("glibc");
  return environment;
}

bool is_rehearsal(const Facts& environment) { return lookup(environment, "gpu") == stand_in_gpu; }

bool has_rehearsal(const Record& record) {
  return std::ranges::any_of(record.cells,
                             [&](const Cell& cell) { return is_rehearsal(record.environment_of(cell)); });
}

ExitStatus exit_status_of(const Record& record) {
  std::vector<Status> statuses;
  for (const Cell& cell : record.cells) statuses.push_back(cell.status);
  for (const Comparison& comparison : record.comparisons) statuses.push_back(comparison.check.status);
  if (has(statuses, Status::fail)) return ExitStatus::finding;
  if (has(statuses, Status::error) || !has(statuses, Status::pass)) return ExitStatus::no_answer;
  return ExitStatus::as_expected;
}

}  // namespace memslope
