#pragma once

#include "capture/diagnosis_state.h"
#include "diagnose/cause/growing_sites.h"

namespace memslope {

// Adds sites, holders and causes, and puts the finding first that the user should act on.
void explain(std::vector<Finding>& findings, const Observation& observed, const Capture& capture,
             const FrameNamer& name, Rules rules);

// Garbage comes and goes with the collector. It becomes the cause of growth that has none, or else a finding
// of its own, which is no part of the verdict.
void add_garbage(std::vector<Finding>& findings, const Observation& observed, const Capture& capture,
                 const FrameNamer& name);

DiagnosisState diagnosis_state_of(const std::vector<Finding>& findings, const Observation& observed,
                                  const Capture& capture);

// The lines that have led a run's growth, from one judgement to the next.
class MainLines {
 public:
  // Growth that a new line has just taken over is not explained: the censuses may have seen only the old one.
  DiagnosisState reconsider(DiagnosisState diagnosis_state, const std::vector<Finding>& findings);

 private:
  std::vector<Frame> lines_;
};

// In a running job, a line whose blocks replace ones from before the attachment seems to gain them. Returns
// whether the first finding's lines gained too much to be only those of its growth.
bool may_blame_replacements(const std::vector<Finding>& findings, const Observation& observed,
                            const Capture& capture);

}  // namespace memslope
