#include <ATen/ops/empty.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "workload/run.h"

void memslope::workload(Run& run) {
  const c10::impl::VirtualGuardImpl cuda(run.device().type());
  // As torch.cuda.Stream() does.
  const auto new_stream = [&] { return cuda.getStreamFromGlobalPool(cuda.getDevice()); };
  const std::array kept = {new_stream(), new_stream()};

  while (run.next_step()) {
    for (const c10::Stream& stream : run.is("same_streams") ? kept : std::array{new_stream(), new_stream()}) {
      const c10::StreamGuard guard(stream);
      at::empty({run.size("bytes")}, at::TensorOptions(run.device()).dtype(at::kByte));
    }
  }
}
