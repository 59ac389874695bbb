#include <fmt/format.h>

#include "base/names.h"
#include "record/merge.h"
#include "report/repeat_command.h"
#include "report/sections.h"

namespace memslope {
namespace {

std::string label_of(const Record& record, const Result& cell) {
  return cell.id + (is_rehearsal(record.environment_of(cell)) ? " on the stand-in" : "");
}

void add_problem(Document& document, const Record& record, const Result& cell) {
  document.paragraph(
      fmt::format("{}: {}.\n{}", label_of(record, cell), cell.prose.verdict, cell.prose.reason));
  if (!trim(cell.observed.output).empty()) {
    document.paragraph("Its last output:");
    document.add(Block::Kind::code, cell.observed.output);
  }
  document.paragraph("To repeat it:");
  document.add(Block::Kind::code, repeat_command(record, {&cell}));
}

Strings values_of(const Record& record, const std::string& fact) {
  Strings values;
  for (const auto& [key, facts] : record.environments) {
    if (facts.contains(fact)) add_once(values, facts.at(fact));
  }
  std::ranges::sort(values,
                    [](const auto& left, const auto& right) { return compare_versions(left, right) < 0; });
  return values;
}

}  // namespace

Strings sentences_on_gaps(const Record& record) {
  Strings sentences;
  const Gaps gaps = gaps_in(record);
  for (const Part& part : gaps.unfinished) {
    const std::string run = part.shards > 1 ? fmt::format("Shard {}/{}", part.shard, part.shards) : "The run";
    sentences.push_back(
        fmt::format("{} is unfinished: it has {} of {} cells.", run, part.finished, part.cells));
  }
  for (const MissingShards& missing : gaps.missing) {
    Strings shards;
    for (const int shard : missing.shards) shards.push_back(fmt::format("{}/{}", shard, missing.of));
    sentences.push_back("Missing shards: " + join(shards, ", ") +
                        (shards.size() < most_missing_named ? "." : " and more."));
  }
  return sentences;
}

void add_outcome(Document& document, const Record& record) {
  std::map<Status, int> count;
  std::map<std::string, int> skips;
  Strings remarks = sentences_on_gaps(record);
  // Fifty cells that fail for one reason need telling once.
  std::map<std::string, int> times_told;
  for (const Result& cell : record.cells) {
    if (cell.cell() == nullptr) continue;
    ++count[cell.judged.status];
    for (const auto& note : cell.prose.notes) add_once(remarks, note);
    if (cell.judged.verdict == Verdict::not_judged) {
      add_once(remarks, fmt::format("{}: {}.", label_of(record, cell), cell.prose.reason));
    } else if (cell.judged.status == Status::skip) {
      const bool lacks_gpu = cell.cell()->device == Device::cuda && cell.judged.checks.empty();
      ++skips[(lacks_gpu
                   ? "CUDA cells, not run on a GPU: "
                   : "cells" + (cell.judged.checks.empty() ? "" : " of " + cell.cell()->case_id) + ": ") +
              cell.prose.reason];
    } else if (cell.judged.status == Status::pass) {
      if (!cell.prose.reason.empty())
        remarks.push_back(fmt::format("{} has skipped checks. {}", cell.id, cell.prose.reason));
    } else if (times_told[cell.prose.reason + cell.observed.output]++ == 0) {
      add_problem(document, record, cell);
    } else {
      remarks.push_back(
          fmt::format("{}: {}, for the same reason.", label_of(record, cell), cell.prose.verdict));
    }
  }
  for (const auto& [reason, cells] : skips) remarks.push_back(fmt::format("Skipped {} {}.", cells, reason));
  int comparisons_held = 0;
  for (const Comparison& each : record.comparisons) {
    if (each.check.status == Status::pass)
      ++comparisons_held;
    else
      remarks.push_back(fmt::format("{}: expected the {} {}; measured {}.", each.case_id,
                                    name_of(each.check.series.value_or(SeriesKey())), each.prose.expected,
                                    each.prose.measured));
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
  Strings parts;
  std::map<std::string, Strings> versions_by_source;
  for (const std::string& version : values_of(record, "libtorch")) {
    for (const auto& [key, facts] : record.environments) {
      if (lookup(facts, "libtorch") == version) add_once(versions_by_source[torch_source(facts)], version);
    }
  }
  for (const auto& [source, versions] : versions_by_source)
    parts.push_back("libtorch " + in_words(versions) + (source.empty() ? "" : " (" + source + ")"));
  for (const auto& [fact, name] :
       {std::pair("glibc", "glibc "), {"cpu", ""}, {"threads", "threads: "}, {"gpu", "GPU: "}}) {
    Strings values = values_of(record, fact);
    if (values.size() > 1) std::erase(values, "none");  // which CPU cells always say
    if (!values.empty()) parts.push_back(name + in_words(values));
  }
  return join(parts, "; ");
}

void add_environment(Document& document, const Record& record) {
  std::map<std::string, Strings> values;
  for (const auto& [key, facts] : record.environments) {
    for (const auto& [name, value] : facts) values[name] = values_of(record, name);
  }
  for (const Result& cell : record.cells) {
    if (cell.observed.loaded)
      add_once(values["allocators"],
               std::string(trim(cell.observed.loaded->name + " " + cell.observed.loaded->version)));
    const std::string label = cell.cell() == nullptr || cell.cell()->variant == reported_variant
                                  ? "tunables"
                                  : "tunables of other variants";
    for (const auto& [name, value] : cell.observed.variables) {
      if (!has(values["tunables"], join({name, value}, "=")))
        add_once(values[label], join({name, value}, "="));
    }
  }
  std::vector<Strings> rows = {{"fact", "value"}};
  for (const auto& [name, all] : values) rows.push_back({name, join(all, "; ")});
  document.table(rows);
}

}  // namespace memslope
