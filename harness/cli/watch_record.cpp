#include "cli/watch_record.h"

#include <iostream>

#include "record/json.h"
#include "report/prose.h"
#include "suite/manifest.h"

namespace memslope {
namespace {

// A broken manifest must not cost a long run its report.
void add_leads(Record& record, Corpus& corpus) {
  const auto growing = std::ranges::find_if(record.cells, needs_leads);
  if (growing == record.cells.end()) return;
  try {
    const auto& [cases, measured] = corpus.load().get();
    std::ranges::transform(resemblances_to(growing->findings, cases, measured),
                           std::back_inserter(record.leads), lead_to);
  } catch (const std::exception& error) {
    std::cerr << "memslope: no leads from the corpus: " << error.what() << '\n';
  }
}

}  // namespace

const Corpus::Loaded& Corpus::load() {
  if (!loaded_.valid()) {
    loaded_ = std::async([] {
      const Path measured = installation() / "share/memslope/measured.json";
      return std::pair(load_cases(), exists(measured) ? read_record_without_id(measured) : Record());
    });
  }
  return loaded_;
}

bool needs_leads(const Result& result) { return std::ranges::any_of(result.findings, may_have_leads); }

const Result& add_result(Record& record, Result result, const Facts& environment) {
  result.environment = record.add_environment(environment);
  result.prose = prose_of_watched_run(result);
  return record.cells.emplace_back(std::move(result));
}

void add_advice(Record& record, Corpus& corpus) {
  record.advice =
      advice_on(ranked_complete_runs(record.cells), std::get<WatchedRun>(record.cells.at(0).subject).command);
  add_leads(record, corpus);
}

}  // namespace memslope
