#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/thread_pool.h>
#include <malloc.h>

#include <deque>
#include <vector>

#include "workload/run.h"

void memslope::workload(Run& run) {
  struct Worker {
    at::Tensor state;
    c10::ThreadPool thread{1};
  };
  std::deque<Worker> workers(run.is("one_thread") ? 1 : static_cast<std::size_t>(run.size("workers")));

  while (run.next_step()) {
    Worker& worker = workers[static_cast<std::size_t>(run.step()) % workers.size()];
    worker.thread.run([&] {
      std::vector<float> pixels(std::size_t{3} * 512 * 512);
      const auto image = at::from_blob(pixels.data(), {3, 512, 512});
      if (!worker.state.defined()) worker.state = image.slice(1, 0, 64).slice(2, 0, 64).clone();
    });
    worker.thread.waitWorkComplete();
    if (run.is("malloc_trim")) malloc_trim(0);
  }
}
