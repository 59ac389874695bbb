// The corpus as its manifests describe it.
#pragma once

#include "suite/case.h"

namespace memslope {

std::string list_as_text(const std::vector<Case>& cases);
std::string list_as_json(const std::vector<Case>& cases);

// Markdown that leads from each growing layer to the cases that show it, and to their remedies.
std::string symptom_guide(const std::vector<Case>& cases);

}  // namespace memslope
