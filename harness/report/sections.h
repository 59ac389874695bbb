// The pieces that reports are made of.
#pragma once

#include "report/render/document.h"
#include "report/tally.h"

namespace memslope {

// A row for each of one case's tallies, with time beside memory.
void add_costs(Document& document, const Tallies& tallies);

// The same for a watched program under each allocator.
void add_run_costs(Document& document, const Tallies& tallies);

// The layers that grow beside a case's symptom.
void add_other_growth(Document& document, const Tallies& tallies);

// One case's report under each allocator, in a sentence for each device and setting.
Strings findings(const Tallies& tallies);

// What the variants are, and what was changed to get their results.
void add_variants(Document& document, const CaseNote& note);

// Every series of a run, with its slope.
std::vector<Strings> series_table(const Observation& observed);

void add_checks(Document& document, const Result& result);

// Empty if no tally has samples.
std::string curves_svg(const Tallies& tallies);
void add_stack_of_layers(Document& document, const Tally& tally);
void add_figures(Document& document, const Tallies& tallies);

// Shards that are missing, and cells that an interrupted run never reached.
Strings sentences_on_gaps(const Record& record);

// Failures, errors, skips and gaps, and the count of each status.
void add_outcome(Document& document, const Record& record);

inline constexpr const char* what_layers_are =
    "The footprint is the resident anonymous and shared memory of all of a run's processes: RSS without file "
    "pages, "
    "and with each shared page counted once. It is split into layers: tensors (CPU tensor storage), heap "
    "(other malloc "
    "memory in use), mapped, shared_memory, copy_on_write, and allocator (freed, but still resident).";

inline constexpr const char* rehearsal_notice =
    "A rehearsal, not a measurement of a GPU: where it says stand-in, the real libtorch ran on a stand-in "
    "for the "
    "CUDA runtime, with no driver, no cuDNN and no kernels.";

// Adds that notice, if any cell was rehearsed.
void add_rehearsal_notice(Document& document, const Record& record);

// "libtorch 2.14.1, glibc 2.36, ..."
std::string environment_in_brief(const Record& record);
void add_environment(Document& document, const Record& record);

}  // namespace memslope
