#pragma once

namespace memslope::relay {

// memslope-relay is started with these descriptors, besides the standard output and error to which it copies.
enum Descriptors : int {
  // On this socket the relay writes why it cannot start, or one line break if it has started. When the
  // supervisor shuts its end down, the relay copies the output that is waiting and closes its own end.
  control = 3,
  shared_state,
  commands_output,
  commands_errors,
  descriptor_count,
};

}  // namespace memslope::relay
