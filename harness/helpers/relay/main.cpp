// Usage: memslope-relay PATTERN. Copies a watched command's output, and counts the steps in it. It is a
// process of its own, so that the command keeps its output if memslope is killed.
#include <poll.h>
#include <sys/mman.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <latch>
#include <stdexcept>
#include <thread>
#include <utility>

#include "helpers/relay/descriptors.h"
#include "helpers/relay/step_lines.h"
#include "probe/shared_state.h"

namespace memslope::relay {
namespace {

using Clock = std::chrono::steady_clock;

// Writes the bytes, and returns false if the destination has no reader any more. Bytes that a full disk
// refuses are dropped, because the command cannot be told of the error.
bool pass_on(int destination, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = write(destination, bytes.data(), bytes.size());
    pollfd writable{.fd = destination, .events = POLLOUT};
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    if (count < 0 && errno != EAGAIN) return errno != EPIPE;
    if (count < 0) poll(&writable, 1, -1);
  }
  return true;
}

class Stream {
 public:
  Stream(int source, int destination, const Pattern& pattern, probe::SharedState& shared)
      : source_(source),
        destination_(destination),
        lines_(pattern),
        steps_(shared.steps),
        outputs_(shared.outputs) {}

  void run(std::latch& drained) {
    std::array<pollfd, 2> waiting = {{{.fd = source_, .events = POLLIN}, {.fd = control, .events = POLLIN}}};
    bool open = true;
    while (open && poll(waiting.data(), waiting.size(), -1) > 0 && waiting[1].revents == 0) open = copy();
    // These reads are limited, because a process that was left running may write for ever.
    for (int reads = 0; open && reads < 256 && poll(waiting.data(), 1, 50) > 0; ++reads) open = copy();
    drained.count_down();
    while (open) open = copy();
  }

 private:
  bool copy() {
    ++outputs_.being_counted;
    const auto size = read(source_, buffer_.data(), buffer_.size());
    const std::string_view chunk(buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    count_steps(chunk);  // Steps are counted first, so that a slow reader cannot delay them.
    --outputs_.being_counted;
    if (size > 0 && pass_on(destination_, chunk)) {
      let_lines_gather(chunk.size());
      return true;
    }
    if (size > 0) wait_for_sigpipe();
    close(source_);  // The command's next write then fails, as it would without the relay.
    return false;
  }

  // Waking the relay for each line would cost a command that prints very fast more than the line does.
  void let_lines_gather(std::size_t bytes_read) {
    constexpr std::chrono::microseconds nap(200);
    constexpr std::size_t half_of_terminals_buffer = 2048;
    if (bytes_read < half_of_terminals_buffer && Clock::now() < last_read_ + nap / 4)
      std::this_thread::sleep_for(nap);
    last_read_ = Clock::now();
  }

  // Waits while the supervisor, if it is still running, sends SIGPIPE to the command. See os/broken_pipe.h.
  void wait_for_sigpipe() {
    outputs_.has_no_reader[destination_ == STDOUT_FILENO ? 0 : 1] = true;
    pollfd supervisor_gone{.fd = control, .events = POLLIN};
    while (!outputs_.may_close && poll(&supervisor_gone, 1, 10) == 0) continue;
  }

  // Counts the steps in a chunk of output. It gives up on a slow pattern, because the command waits while a
  // line is matched.
  void count_steps(std::string_view chunk) {
    if (steps_.pattern_given_up) return;
    const auto before = Clock::now();
    try {
      const auto [found, redraws] = lines_.take(chunk);
      steps_.gate.count(found);
      steps_.redraws += redraws;
    } catch (const std::runtime_error&) {
      steps_.pattern_given_up = true;
    }
    const auto taken = Clock::now() - before;
    constexpr std::chrono::microseconds allowed_per_byte(1);
    overdue_ = std::max(Clock::duration(), overdue_ + taken - std::ssize(chunk) * allowed_per_byte -
                                               (before - std::exchange(last_chunk_, before)) / 10);
    if (overdue_ > std::chrono::seconds(1)) steps_.pattern_given_up = true;
  }

  int source_;
  int destination_;
  StepLines lines_;
  probe::Steps& steps_;
  probe::Outputs& outputs_;
  std::array<char, 65536> buffer_{};
  Clock::time_point last_chunk_ = Clock::now();
  Clock::time_point last_read_;
  Clock::duration overdue_{};
};

void relay(const Pattern& pattern) {
  void* const memory =
      mmap(nullptr, sizeof(probe::SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, shared_state, 0);
  if (memory == MAP_FAILED) throw std::runtime_error("cannot map the probe's memory");
  probe::SharedState& shared = *static_cast<probe::SharedState*>(memory);
  shared.steps.gate.belongs_to(getpid());
  std::latch drained(2);
  const std::jthread output([&] { Stream(commands_output, STDOUT_FILENO, pattern, shared).run(drained); });
  const std::jthread errors([&] { Stream(commands_errors, STDERR_FILENO, pattern, shared).run(drained); });
  dprintf(control, "\n");
  drained.wait();
  close(control);
}

}  // namespace
}  // namespace memslope::relay

int main(int count, char** words) {
  // All signals are blocked, so that the relay ends with the output and not at a Ctrl-C that the command may
  // survive.
  sigset_t all{};
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  try {
    memslope::relay::relay(memslope::relay::compile(count == 2 ? words[1] : ""));
  } catch (const std::invalid_argument& error) {
    dprintf(memslope::relay::control, "%s", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "memslope-relay: %s\n", error.what());
    return 1;
  }
}
