#pragma once

namespace memslope::census {

// Afterwards this process can only compute, manage its private memory, and write to that one file. False if
// the kernel cannot enforce it.
bool confine(int result);

}  // namespace memslope::census
