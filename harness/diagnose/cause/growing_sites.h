// From sampled stacks to the lines whose live bytes rise.
#pragma once

#include "diagnose/cause/growth.h"
#include "diagnose/cause/stacks.h"

namespace memslope {

// Largest first; none for a layer that is not sampled, or where the samples are too few to say.
// `with_newcomers` adds what is held by processes that came during the growth, and stayed.
std::vector<Site> growing_sites(const Growth& growth, const Capture& capture, const FrameNamer& name,
                                bool with_newcomers = false);

// Returns by how much the sampled blocks of the growth's layer rose over its stretch, in all processes.
double sampled_gain(const Growth& growth, const Capture& capture);

}  // namespace memslope
