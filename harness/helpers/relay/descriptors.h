#pragma once

namespace memslope::relay {

// What memslope-relay is started with, beside the standard output and error to which it copies.
enum Descriptors : int {
  // A socket. The relay writes why it cannot start, or one line break. When the other side shuts down, it
  // copies what is waiting, and closes its own.
  control = 3,
  shared_state,
  commands_output,
  commands_errors,
  descriptor_count,
};

}  // namespace memslope::relay
