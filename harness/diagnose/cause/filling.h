// Growth without an allocation: the pages of a large block become resident as it is written to.
#pragma once

#include "diagnose/cause/growth.h"
#include "diagnose/cause/stacks.h"

namespace memslope {

// Gives the finding its cause, if such blocks explain it. Arrow's pool is one, but its line only began the
// pool, so that gets no lines here.
void explain_filling(Finding& finding, const Growth& growth, const Capture& capture, const FrameNamer& name);

}  // namespace memslope
