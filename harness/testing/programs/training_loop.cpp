// An allocation-heavy training loop of tiny tensors. Its variants heap and tensors leak 16 bytes a step, and
// eight_threads trains a model in each.
#include <c10/core/CPUAllocator.h>

#include <thread>

#include "models/layers.h"
#include "workload/run.h"

namespace {

void train(const std::function<bool()>& next_step) {
  auto model = memslope::perceptron({8, 16, 16, 1});
  torch::optim::Adam optimizer(model->parameters());
  while (next_step())
    memslope::descend(optimizer, torch::mse_loss(model->forward(torch::randn({4, 8})), torch::randn({4, 1})));
}

}  // namespace

void memslope::workload(Run& run) {
  std::vector<std::jthread> others(run.is("eight_threads") ? 7 : 0);
  for (std::jthread& thread : others)
    thread = std::jthread(train, [left = run.size("steps")]() mutable { return left-- > 0; });

  [[maybe_unused]] static void* volatile leaked = nullptr;
  train([&] {
    if (run.is("heap")) leaked = std::malloc(16);
    if (run.is("tensors")) leaked = c10::GetCPUAllocator()->raw_allocate(16);
    return run.next_step();
  });
}
