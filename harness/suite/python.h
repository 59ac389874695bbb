// The Python that runs the cases which have only a repro.py.
#pragma once

#include "base/files.h"
#include "base/text.h"

namespace memslope {

struct Python {
  Path program;
  Facts variables;
  bool pinned = false;
};

// That of MEMSLOPE_PYTHON, or else the build's pinned one, which this sets up if need be. Nothing if there is
// neither. Throws if the set-up fails.
std::optional<Python> python_for_cases();

}  // namespace memslope
