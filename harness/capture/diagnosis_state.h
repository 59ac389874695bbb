// Says what a watched run has shown so far, which decides how closely the run is examined.
#pragma once

namespace memslope {

enum class DiagnosisState {
  open,
  placed,     // The source lines that allocate the growth are known.
  explained,  // The objects that hold the growth are known too.
  level,      // Nothing grows, so there are no lines or holders to find.
};

constexpr bool lacks_holders(DiagnosisState diagnosis_state) {
  return diagnosis_state == DiagnosisState::open || diagnosis_state == DiagnosisState::placed;
}

}  // namespace memslope
