#include "report/corpus/symptom_table.h"

#include <fmt/format.h>

#include <cmath>

#include "base/names.h"
#include "report/evidence.h"
#include "report/words.h"

namespace memslope {
namespace {

bool is_slope(Figure figure) {
  return figure == Figure::slope || figure == Figure::early_slope || figure == Figure::trend;
}

// A variant that is judged by its own rows has no symptom, but its verdict may tell.
std::optional<bool> shows(const Tally& tally) {
  const Result& result = *tally.typical;
  if (result.judged.shows_symptom || deciding_checks(result).empty()) return result.judged.shows_symptom;
  if (is_reproduction(tally.verdict())) return true;
  return tally.verdict() == Verdict::does_not_reproduce ? std::optional(false) : std::nullopt;
}

// A verdict such as "as expected" does not by itself say whether memory grew.
std::string mark_of(const Tally& tally) {
  return shows(tally).has_value() || tally.typical->judged.status != Status::pass ? mark_for(tally.verdict())
                                                                                  : "";
}

// What went wrong, or else where the symptom shows. A claim that it stops must hold under every allocator.
const Tally& most_telling(const Tallies& tallies) {
  return *std::ranges::max_element(tallies, {}, [](const Tally& tally) {
    const Status status = tally.typical->judged.status;
    return std::tuple(status == Status::fail, status == Status::error,
                      shows(tally).value_or(is_reproduction(tally.verdict())), status == Status::pass,
                      tally.verdict() == Verdict::reproduces);
  });
}

std::string with_remark(const std::string& verdict, const Tally& tally) {
  const bool held = tally.typical->judged.status == Status::pass || tally.verdict() == Verdict::not_judged;
  return held && !tally.variant.remark.empty() ? verdict + "; " + tally.variant.remark : verdict;
}

// "leak: the total holds every step's graph"
std::string answer_of(const Tally& tally, const CaseNote& note) {
  const std::string verdict = verdict_of(tally);
  if (!is_reproduction(tally.verdict()) || note.why.empty() || !tally.variant.remark.empty())
    return with_remark(verdict, tally);
  return replace_all(verdict, "reproduces: ", "") + ": " + note.why;
}

std::string row_name(const Tally& tally, RowsBy rows_by) {
  const CorpusCell& cell = tally.cell;
  std::string name = cell.variant;
  if (rows_by == RowsBy::case_id) name = cell.case_id + (name == reported_variant ? "" : "/" + name);
  if (tally.variant.planted) name += " (planted)";
  if (!tally.variant.changed.empty()) name += " (changed)";
  return qualified(name, tally);
}

using TableRows = std::vector<std::pair<std::string, Tallies>>;

TableRows rows_of(const Tallies& tallies, RowsBy rows_by) {
  return grouped(tallies, [&](const Tally& tally) { return row_name(tally, rows_by); });
}

Tallies under(const Strings& allocators, const Tallies& row) {
  return only(row, [&](const Tally& tally) { return has(allocators, tally.allocator); });
}

// Allocators agree if they have the same mark in every row. Without a mark, their words must be the same.
std::vector<Strings> allocator_columns(const Tallies& tallies, const TableRows& rows) {
  std::vector<Strings> columns;
  std::vector<Strings> marks_by_column;
  for (const std::string& allocator : allocators_in(tallies)) {
    Strings marks;
    for (const auto& [name, row] : rows) {
      const Tallies here = under({allocator}, row);
      const std::string mark = here.empty() ? "" : mark_of(here.front());
      marks.push_back(mark.empty() ? SymptomFigure(row).cell(here) : mark);
    }
    const auto column = std::ranges::find(marks_by_column, marks) - marks_by_column.begin();
    if (column == std::ssize(columns)) {
      columns.emplace_back();
      marks_by_column.push_back(marks);
    }
    columns[static_cast<std::size_t>(column)].push_back(allocator);
  }
  return columns;
}

// "2.5.1 to 2.8.0; fixed by 2.10". Of tallies in the order of their versions.
std::string range_of(Tallies row) {
  std::erase_if(row, [](const Tally& tally) { return !shows(tally).has_value(); });
  Strings parts;
  for (auto first = row.begin(); first != row.end();) {
    const auto end =
        std::find_if(first, row.end(), [&](const Tally& tally) { return shows(tally) != shows(*first); });
    const std::string& from = first->version;
    const std::string& to = std::prev(end)->version;
    if (shows(*first) == true) {
      const char* const news = !parts.empty() ? "back in " : first != row.begin() ? "new: " : "";
      parts.push_back(news + from + (from == to ? "" : " to " + to));
    } else if (!parts.empty()) {
      parts.push_back(first->fixed_by.empty() ? "gone by " + from : verdict_of(*first));
    }
    first = end;
  }
  if (row.empty()) return "";
  return parts.empty() ? "none of these" : join(parts, "; ");
}

}  // namespace

// A symptom may have several bounds. Its figure is the last one that no run reaches without showing it.
SymptomFigure::SymptomFigure(const Tallies& tallies) {
  const Tally& first = *std::ranges::max_element(
      tallies, {}, [](const Tally& tally) { return !deciding_checks(*tally.typical).empty(); });
  for (const Check& check : deciding_checks(*first.typical)) {
    const std::optional<Check> before = std::exchange(check_, check);
    const bool misleads = std::ranges::any_of(tallies, [&](const Tally& tally) {
      return tally.typical->judged.shows_symptom == false && value_in(tally) >= check.bound.min;
    });
    if (before && before->figure != Figure::trend && misleads) check_ = before;
  }
  if (!check_) return;
  if (traits_of(check_->series->layer).unit == Unit::bytes) {
    const double size =
        check_->bound.min.value_or(check_->bound.max.value_or(std::abs(check_->value.value_or(0))));
    const std::string amount = format_amount(size);
    unit_ = split(amount, ' ').back();
    per_unit_ = bytes_per(unit_).value_or(1);
  } else {
    unit_ = "count";
  }
  if (is_slope(*check_->figure)) unit_ += "/" + first.step;
}

std::string SymptomFigure::name() const {
  if (!check_) return "";
  std::string series = name_of(*check_->series);
  switch (*check_->figure) {
    case Figure::early_slope:
      return series + " at first";
    case Figure::warmup:
      return series + " jump";
    case Figure::rise:
      return series + " rise";
    case Figure::peak:
      return series + " peak";
    case Figure::trend:
    case Figure::slope:
      break;
  }
  return series;
}

std::string SymptomFigure::label() const { return check_ ? fmt::format("{} ({})", name(), unit_) : ""; }

std::optional<double> SymptomFigure::value_in(const Tally& tally) const {
  const Series* series = check_ ? tally.typical->observed.find(*check_->series) : nullptr;
  if (series == nullptr || tally.typical->judged.status == Status::error) return std::nullopt;
  // A rise needs samples that a published record may have left out, so its check has it.
  for (const Check& check : tally.typical->judged.checks) {
    if (check.series == check_->series && check.figure == check_->figure) return check.value;
  }
  return figure_of(*series, *check_->figure);
}

std::string SymptomFigure::cell(const Tallies& tallies) const {
  if (tallies.empty()) return "-";
  const Tally& tally =
      *std::ranges::max_element(tallies, {}, [&](const Tally& each) { return value_in(each); });
  const std::optional<double> value = value_in(tally);
  std::string figure = growth_of(*tally.typical);
  if (value) {
    // The slope of a flat series is noise.
    const bool is_flat = is_slope(*check_->figure) && check_->figure != Figure::early_slope &&
                         tally.typical->observed.find(*check_->series)->trend == Trend::flat &&
                         *value < check_->bound.min.value_or(unlimited);
    figure = is_flat ? "flat" : format_number(std::round(*value / per_unit_ * 100) / 100 + 0.0);
  }
  return std::string(trim(mark_of(tally) + " " + figure)) + disagreement_of(tally);
}

std::vector<Tallies> by_symptom(const Tallies& tallies) {
  // A run that failed has no figure, and goes with the other runs of its row.
  std::map<std::string, std::string> symptoms;
  for (const auto& [name, row] : rows_of(tallies, RowsBy::variant)) {
    const auto bound = [](const Tally& tally) { return symptom_bound(*tally.typical); };
    const std::string symptom = bound(std::ranges::max(row, {}, bound));
    symptoms[name] = symptom.empty() ? SymptomFigure(row).label() : symptom;
  }
  std::vector<Tallies> groups;
  for (const auto& [symptom, alike] :
       grouped(tallies, [&](const Tally& tally) { return symptoms.at(row_name(tally, RowsBy::variant)); }))
    groups.push_back(alike);
  return groups;
}

Tallies headline_of(const Tallies& tallies) {
  Tallies headline;
  for (const auto& [id, of_case] : grouped(tallies, [](const Tally& tally) { return tally.cell.case_id; })) {
    for (const auto& [device, here] :
         grouped(of_case, [](const Tally& tally) { return tally.cell.device; })) {
      Tallies chosen = only(here, [](const Tally& tally) { return tally.variant.headline; });
      if (chosen.empty()) {
        chosen = only(here, [&](const Tally& tally) {
          return tally.cell.variant == here.front().cell.variant || tally.cell.variant == as_written_variant;
        });
      }
      headline.insert(headline.end(), chosen.begin(), chosen.end());
    }
  }
  return headline;
}

void add_overview(Document& document, const Record& record, const Tallies& tallies) {
  const TableRows rows = rows_of(tallies, RowsBy::case_id);
  const std::vector<Strings> columns = allocator_columns(tallies, rows);
  std::vector<Strings> table = {{"case", "answer", "figure"}};
  for (const Strings& allocators : columns) table.front().push_back(join(allocators, ", "));
  for (const auto& [name, row] : rows) {
    const SymptomFigure figure(row);
    Strings& words = table.emplace_back(Strings{
        name, answer_of(most_telling(row), record.note_for(row.front().cell.case_id)), figure.label()});
    for (const Strings& allocators : columns) words.push_back(figure.cell(under(allocators, row)));
  }
  document.table(table);
}

void add_variant_tables(Document& document, const Tallies& tallies) {
  for (const Tallies& alike : by_symptom(tallies)) {
    const SymptomFigure figure(alike);
    const TableRows rows = rows_of(alike, RowsBy::variant);
    const std::vector<Strings> columns = allocator_columns(alike, rows);
    std::vector<Strings> table = {{"variant", "verdict"}};
    for (const Strings& allocators : columns)
      table.front().push_back(join(allocators, ", ") +
                              (figure.unit().empty() ? "" : " (" + figure.unit() + ")"));
    for (const auto& [name, row] : rows) {
      const Tally& telling = most_telling(row);
      Strings& words = table.emplace_back(Strings{name, with_remark(verdict_of(telling), telling)});
      for (const Strings& allocators : columns) words.push_back(figure.cell(under(allocators, row)));
    }
    const std::string bound =
        replace_all(symptom_bound(*most_telling(alike).typical), "/step", "/" + alike.front().step);
    if (!figure.name().empty())
      document.paragraph("Figure: " + figure.name() + "." +
                         (bound.empty() ? "" : " The symptom is at least: " + bound + "."));
    document.table(table);
  }
}

void add_version_table(Document& document, Tallies tallies, RowsBy rows_by) {
  Tallies by_version = tallies;
  const auto is_older = [](const std::string& one, const std::string& other) {
    return compare_versions(one, other) < 0;
  };
  std::ranges::stable_sort(by_version, is_older, &Tally::version);
  const bool one_source = grouped(tallies, &Tally::source).size() == 1;
  const auto column_of = [&](const Tally& tally) { return one_source ? tally.version : tally.torch; };
  std::vector<Strings> table = {{rows_by == RowsBy::case_id ? "case" : "variant", "shows on", "figure"}};
  Strings columns;
  for (const Tally& tally : by_version) add_once(columns, column_of(tally));
  table.front().insert(table.front().end(), columns.begin(), columns.end());

  // Whatever else tells two settings apart makes two rows.
  const bool one_allocator = allocators_in(tallies).size() == 1;
  for (Tally& tally : tallies) {
    Strings parts;
    for (const auto part : split(tally.setting, ',')) {
      if (!trim(part).empty() && trim(part) != "libtorch " + tally.torch) parts.emplace_back(trim(part));
    }
    if (!one_allocator) parts.push_back(tally.allocator);
    tally.setting = join(parts, ", ");
  }
  for (auto [name, row] : rows_of(tallies, rows_by)) {
    std::ranges::stable_sort(row, is_older, &Tally::version);
    const SymptomFigure figure(row);
    Strings& words = table.emplace_back(Strings{name, range_of(row), figure.label()});
    for (const std::string& column : columns)
      words.push_back(figure.cell(only(row, [&](const Tally& tally) { return column_of(tally) == column; })));
  }
  document.table(table);
}

bool spans_versions(const Tallies& tallies) { return grouped(tallies, &Tally::torch).size() > 1; }

std::string legend_for(const Tallies& tallies) {
  Strings sentences;
  for (const auto& [mark, meaning] : {std::pair("▲", "shows, with no end seen"),
                                      {"◆", "shows, and stops"},
                                      {"◇", "shows, but no memory is lost"},
                                      {"○", "does not show"},
                                      {"?", "is not asserted here"},
                                      {"✗", "is not as expected, or was not measured"}}) {
    if (std::ranges::find(tallies, mark, mark_of) != tallies.end())
      sentences.push_back(fmt::format("{} {}", mark, meaning));
  }
  if (sentences.empty()) return "";
  const bool may_share = allocators_in(tallies).size() > 1 && !spans_versions(tallies);
  return "The symptom: " + join(sentences, "; ") + "." +
         (may_share ? " A shared column has the highest figure." : "");
}

}  // namespace memslope
