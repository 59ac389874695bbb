// From sampled stacks to the lines whose live bytes rise.
#pragma once

#include <functional>

#include "capture/capture.h"
#include "diagnose/cause/growth.h"

namespace memslope {

// Several where functions were inlined, innermost first.
using FrameNamer = std::function<std::vector<Frame>(const RawFrame&)>;

// Largest first; none for a layer that is not sampled, or where the samples are too few to say.
// `with_newcomers` adds what is held by processes that came during the growth, and stayed.
std::vector<Site> growing_sites(const Growth& growth, const Capture& capture, const FrameNamer& name,
                                bool with_newcomers = false);

}  // namespace memslope
