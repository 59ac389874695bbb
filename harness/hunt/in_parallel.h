#pragma once

#include <atomic>
#include <future>
#include <optional>
#include <vector>

#include "os/signals.h"

namespace memslope {

// Runs `work` on several threads. Each takes numbers from the function that it is given, until all below
// `count` are taken, a signal asks to stop, or one of them throws.
template <typename Work>
void in_parallel(std::size_t count, int jobs, Work work) {
  std::atomic<std::size_t> taken = 0;
  const auto next = [&] {
    const std::size_t number = taken++;
    return number < count && !StopSignals::received() ? std::optional(number) : std::nullopt;
  };
  const auto work_or_stop_all = [&] {
    try {
      work(next);
    } catch (const std::exception&) {
      taken = count;
      if (!StopSignals::received()) throw;
    }
  };
  std::vector<std::future<void>> threads;
  while (threads.size() < std::min<std::size_t>(jobs, count))
    threads.push_back(std::async(std::launch::async, work_or_stop_all));
  for (auto& thread : threads) thread.get();
}

}  // namespace memslope
