#include "launch/output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace memslope {

CapturedOutput::CapturedOutput() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot create a pipe");
  our_end_ = Descriptor(ends[0]);
  command_end_ = Descriptor(ends[1]);
}

void CapturedOutput::start() {
  command_end_ = Descriptor();
  reader_ = std::thread([this] { read_until_finished(); });
}

std::string CapturedOutput::finish() {
  finishing_ = true;
  if (reader_.joinable()) reader_.join();
  return last_;
}

void CapturedOutput::read_until_finished() {
  constexpr std::size_t kept_bytes = 2048;
  sigset_t all{};
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);

  std::string buffer(65536, '\0');
  // The reads after finish() are limited, because a process that could not be killed may write for ever.
  for (int reads_after_finish = 0; reads_after_finish < 256;) {
    const bool finishing = finishing_;
    if (finishing) ++reads_after_finish;
    pollfd readable{.fd = our_end_.get(), .events = POLLIN};
    if (poll(&readable, 1, 50) <= 0) {
      if (finishing) return;
      continue;
    }
    const auto count = read(our_end_.get(), buffer.data(), buffer.size());
    if (count <= 0) return;
    bytes_ += static_cast<std::size_t>(count);
    last_.append(buffer, 0, static_cast<std::size_t>(count));
    last_.erase(0, last_.size() - std::min(last_.size(), kept_bytes));
  }
}

}  // namespace memslope
