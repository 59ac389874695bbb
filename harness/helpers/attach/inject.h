// Borrows one thread with ptrace, and starts it on the stub. At no moment would our death leave it stranded.
#pragma once

#include "helpers/attach/stub.h"
#include "helpers/attach/target.h"

namespace memslope::attach {

using Files = std::array<Descriptor, file_count>;

// Returns the socket on which the stub will answer, or none if the thread was not at a safe point. The thread
// runs on in either case. Throws a Refusal.
Descriptor inject(const Target& target, pid_t thread, const Functions& functions, const Files& files);

}  // namespace memslope::attach
