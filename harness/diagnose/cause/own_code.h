// Tells a user's code from that of libraries.
#pragma once

#include <span>

#include "record/finding.h"

namespace memslope {

// Of frames that are innermost first, and not empty. Where none is the user's, it is the nearest thing.
std::size_t innermost_own_frame(std::span<const Frame> frames);

}  // namespace memslope
