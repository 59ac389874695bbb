#include <ATen/ops/ones.h>

#include <vector>

#include "workload/device.h"
#include "workload/run.h"

void memslope::workload(Run& run) {
  const auto bytes = at::TensorOptions(run.device()).dtype(at::kByte);
  std::vector<at::Tensor> last_results;

  while (run.next_step()) {
    at::ones({run.size("large_bytes")}, bytes);  // a temporary, which leaves its segment in the cache
    std::vector<at::Tensor> results(static_cast<std::size_t>(run.size("small_tensors")));
    for (at::Tensor& result : results) result = at::ones({run.size("small_bytes")}, bytes);
    last_results = std::move(results);
    empty_device_cache();
  }
}
