#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>

#include <vector>

#include "workload/device.h"
#include "workload/run.h"

void memslope::workload(Run& run) {
  const auto train = [&] {
    const auto bytes = at::TensorOptions(at::kByte);
    std::vector<at::Tensor> offloaded(static_cast<std::size_t>(run.size("activations")));
    for (at::Tensor& copy : offloaded) {
      const auto activation = at::ones({run.size("bytes")}, bytes.device(run.device()));
      copy = at::empty(activation.sizes(), bytes.pinned_memory(true));
      copy.copy_(activation, /*non_blocking=*/true);
    }
    for (const at::Tensor& copy : offloaded) copy.to(run.device(), at::kByte, /*non_blocking=*/true);
  };

  while (run.next_step()) {
    train();
    empty_device_cache();
    if (run.is("empty_host_cache")) empty_pinned_cache();
  }
}
