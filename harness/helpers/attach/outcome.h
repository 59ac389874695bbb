#pragma once

namespace memslope::attach {

// The answer of memslope-attach begins with one of these. The rest is the reason, in sentences for the user.
enum class Outcome : char { entered = '+', not_now = '?', refused = '-' };

}  // namespace memslope::attach
