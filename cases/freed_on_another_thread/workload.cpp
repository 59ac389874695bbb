#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>
#include <c10/core/thread_pool.h>

#include <vector>

#include "workload/run.h"

void memslope::workload(Run& run) {
  const auto state = at::ones({run.size("bytes")}, at::kByte);
  std::vector<at::Tensor> kept;
  c10::ThreadPool writer(1);

  while (run.next_step()) {
    auto staged = state.clone();
    writer.run([&] {
      if (run.is("never_freed")) kept.push_back(staged);
      if (!run.is("same_thread")) staged.reset();
    });
    writer.waitWorkComplete();
  }
}
