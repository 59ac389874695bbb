// What a watched run has shown so far, which decides how hard it is looked at.
#pragma once

namespace memslope {

enum class DiagnosisState {
  open,
  placed,     // the growth has its lines
  explained,  // and its holders
  level,      // nothing grows, so there is neither to find
};

constexpr bool lacks_holders(DiagnosisState diagnosis_state) {
  return diagnosis_state == DiagnosisState::open || diagnosis_state == DiagnosisState::placed;
}

}  // namespace memslope
