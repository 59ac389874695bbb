// A layer of a watched job that was not measured rightly is absent, with a note.
#pragma once

#include "diagnose/growth/fitter.h"

namespace memslope {

void drop_what_was_not_seen(Observation& observed, const Capture& capture, const Fitter& fitter, Rules rules);

}  // namespace memslope
