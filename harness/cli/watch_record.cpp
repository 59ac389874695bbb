#include "cli/watch_record.h"

#include <iostream>

#include "record/json.h"
#include "report/prose.h"
#include "report/watch/fixes.h"
#include "suite/manifest.h"

namespace memslope {
namespace {

Strings cases_like(const Finding& finding) { return finding.negligible ? Strings() : fix_for(finding).cases; }

// A broken manifest must not cost a long run its report.
void add_leads(Record& record, Corpus& corpus) {
  const auto growing = std::ranges::find_if(record.cells, needs_leads);
  if (growing == record.cells.end()) return;
  try {
    const auto& [cases, measured] = corpus.load().get();
    for (const Finding& finding : growing->findings) {
      for (const std::string& id : cases_like(finding)) {
        const auto alike = resemblance_to(id, finding.layer, cases, measured);
        if (alike && std::ranges::count(record.leads, id, &Lead::case_id) == 0)
          record.leads.push_back(lead_to(*alike));
      }
    }
  } catch (const std::exception& error) {
    std::cerr << "memslope: cannot look for similar cases: " << error.what() << '\n';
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

bool needs_leads(const Result& result) {
  return std::ranges::any_of(result.findings,
                             [](const Finding& finding) { return !cases_like(finding).empty(); });
}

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
