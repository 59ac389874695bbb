#include <ATen/core/Tensor.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/rand.h>
#include <c10/core/thread_pool.h>

#include <deque>

#include "workload/run.h"

void memslope::workload(Run& run) {
  const auto weight = at::rand({512, 512});
  auto output = at::rand({512, 512});  // made once, so that only MKL allocates
  std::deque<c10::ThreadPool> workers;
  for (auto count = run.is("one_thread") ? 1 : run.size("workers"); count > 0; --count)
    workers.emplace_back(1);

  while (run.next_step()) {
    c10::ThreadPool& worker = workers[static_cast<std::size_t>(run.step()) % workers.size()];
    worker.run([&] { at::mm_out(output, weight, weight); });
    worker.waitWorkComplete();
  }
}
