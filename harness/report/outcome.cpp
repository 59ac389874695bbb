#include <fmt/format.h>

#include "analysis/merge.h"
#include "report/sections.h"
#include "suite/repeat_command.h"

namespace memslope {
namespace {

std::string name_of(const Record& record, const Cell& cell) {
  return cell.id + (is_rehearsal(record.environment_of(cell)) ? " on the stand-in" : "");
}

void add_problem(Document& document, const Record& record, const Cell& cell) {
  document.paragraph(fmt::format("{}: {}.\n{}", name_of(record, cell), cell.verdict, cell.reason));
  if (!trim(cell.output).empty()) {
    document.paragraph("Its last output:");
    document.add(Block::Kind::code, cell.output);
  }
  document.paragraph("To repeat it:");
  document.add(Block::Kind::code, repeat_command(record, {&cell}));
}

Words values_of(const Record& record, const std::string& fact) {
  Words values;
  for (const auto& [key, facts] : record.environments) {
    if (facts.contains(fact)) add_once(values, facts.at(fact));
  }
  std::ranges::sort(values,
                    [](const auto& left, const auto& right) { return compare_versions(left, right) < 0; });
  return values;
}

}  // namespace

void add_outcome(Document& document, const Record& record) {
  std::map<Status, int> count;
  std::map<std::string, int> skips;
  Words remarks = gaps_in(record);
  // Fifty cells that fail for one reason need telling once.
  std::map<std::string, int> times_told;
  for (const Cell& cell : record.cells) {
    ++count[cell.status];
    for (const auto& note : cell.notes) add_once(remarks, note);
    if (cell.status == Status::skip) {
      const bool lacks_gpu = cell.device == "cuda" && cell.checks.empty();
      ++skips[(lacks_gpu ? "CUDA cells, not run on a GPU: "
                         : "cells" + (cell.checks.empty() ? "" : " of " + cell.case_id) + ": ") +
              cell.reason];
    } else if (cell.status == Status::pass) {
      if (!cell.reason.empty())
        remarks.push_back(fmt::format("{} has skipped checks. {}", cell.id, cell.reason));
    } else if (times_told[cell.reason + cell.output]++ == 0) {
      add_problem(document, record, cell);
    } else {
      remarks.push_back(fmt::format("{}: {}, for the same reason.", name_of(record, cell), cell.verdict));
    }
  }
  for (const auto& [reason, cells] : skips) remarks.push_back(fmt::format("Skipped {} {}.", cells, reason));
  int comparisons_held = 0;
  for (const auto& [case_id, environment, check] : record.comparisons) {
    if (check.status == Status::pass)
      ++comparisons_held;
    else
      remarks.push_back(fmt::format("{}: expected the {} {}; measured {}.", case_id, check.series,
                                    check.expected, check.measured));
  }
  document.list(remarks);
  const std::string comparisons =
      fmt::format(" {} of {} comparisons between cells hold.", comparisons_held, record.comparisons.size());
  document.paragraph(
      fmt::format("{} cells: {} as expected, {} failed, {} could not be measured, {} skipped.{}",
                  record.cells.size(), count[Status::pass], count[Status::fail], count[Status::error],
                  count[Status::skip], record.comparisons.empty() ? "" : comparisons));
}

void add_rehearsal_notice(Document& document, const Record& record) {
  if (has_rehearsal(record)) document.paragraph(rehearsal_notice);
}

std::string environment_in_brief(const Record& record) {
  Words parts;
  for (const auto& [fact, name] : {std::pair("libtorch", "libtorch "),
                                   {"glibc", "glibc "},
                                   {"cpu", ""},
                                   {"threads", "threads: "},
                                   {"gpu", "GPU: "}}) {
    Words values = values_of(record, fact);
    if (values.size() > 1) std::erase(values, "none");  // which CPU cells always say
    if (!values.empty()) parts.push_back(name + in_words(values));
  }
  return join(parts, "; ");
}

void add_environment(Document& document, const Record& record) {
  std::map<std::string, Words> values;
  for (const auto& [key, facts] : record.environments) {
    for (const auto& [name, value] : facts) values[name] = values_of(record, name);
  }
  for (const Cell& cell : record.cells) {
    if (cell.loaded)
      add_once(values["allocators"], std::string(trim(cell.loaded->name + " " + cell.loaded->version)));
    const std::string label =
        cell.variant.empty() || cell.variant == "reported" ? "tunables" : "tunables of other variants";
    for (const auto& [name, value] : cell.variables) {
      if (!has(values["tunables"], join({name, value}, "=")))
        add_once(values[label], join({name, value}, "="));
    }
  }
  std::vector<Words> rows = {{"fact", "value"}};
  for (const auto& [name, all] : values) rows.push_back({name, join(all, "; ")});
  document.table(rows);
}

}  // namespace memslope
