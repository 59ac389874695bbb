#include "report/report.h"

#include "base/names.h"
#include "record/nodes.h"
#include "report/hunt/hunt_page.h"
#include "report/pages.h"

namespace memslope {
namespace {

Document piece(const Record& record, Format format) {
  Document document;
  add_rehearsal_notice(document, record);
  Strings sentences;
  for (const auto& [id, tallies] : by_case(record)) {
    if (format == Format::costs)
      (is_corpus(record) ? add_costs : add_run_costs)(document, tallies);
    else
      std::ranges::copy(findings(tallies), std::back_inserter(sentences));
  }
  document.list(sentences);
  return document;
}

}  // namespace

std::string render(const Record& record, Format format, bool with_details) {
  if (is_job(record) &&
      has(std::array{Format::headline, Format::findings, Format::costs, Format::svg, Format::variants},
          format))
    throw InputError("--format " + name_of(format) + " is for one node; pass that node's folder");
  const bool is_hunt = !record.hunts.empty();
  const auto whole = [&] {
    if (is_hunt) return hunt_report(record);
    return is_corpus(record)
               ? corpus_report(record)
               : program_report(record, format == Format::text ? Medium::terminal : Medium::page);
  };
  switch (format) {
    case Format::text:
      return to_text(is_corpus(record) && !is_hunt ? corpus_summary(record) : whole(), with_details);
    case Format::md:
      return to_markdown(whole());
    case Format::html:
      return to_html(whole());
    case Format::csv:
      return to_csv(record);
    case Format::series:
      return samples_as_csv(record);
    case Format::folded:
      return to_folded_stacks(record);
    case Format::headline:
      return to_markdown(headline(record));
    case Format::versions:
      return to_markdown(versions_page(record));
    case Format::variants:
      return to_markdown(variants_page(record));
    case Format::findings:
    case Format::costs:
      return to_markdown(piece(record, format));
    case Format::svg:
      break;
  }
  const std::string svg = curves_svg(tallies_of(record));
  if (svg.empty()) throw InputError("the record has no samples to draw");
  return svg + "\n";
}

Record only_case(Record record, const std::string& case_ids) {
  if (!record.hunts.empty()) return only_suspects(std::move(record), case_ids);
  if (!is_corpus(record)) throw InputError("this is a record of `watch` or `fit`, which has no cases");
  const auto case_of = [](const Result& result) {
    return result.cell() != nullptr ? result.cell()->case_id : "";
  };
  Strings ids;
  for (const Result& result : record.cells) add_once(ids, case_of(result));
  Strings chosen;
  for (const auto id : split(case_ids, ',')) {
    if (!has(ids, chosen.emplace_back(id))) throw unknown_name("case", chosen.back(), ids);
  }
  std::erase_if(record.cells, [&](const Result& result) { return !has(chosen, case_of(result)); });
  std::erase_if(record.comparisons,
                [&](const Comparison& comparison) { return !has(chosen, comparison.case_id); });
  std::erase_if(record.environments, [&](const auto& environment) {
    return std::ranges::find(record.cells, environment.first, &Result::environment) == record.cells.end();
  });
  return record;
}

}  // namespace memslope
