#include <ATen/ops/linear.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "workload/run.h"

void memslope::workload(Run& run) {
  const c10::impl::VirtualGuardImpl streams(run.device().type());

  while (run.next_step()) {
    // As torch.cuda.set_stream(torch.cuda.Stream()) does.
    if (run.is("new_streams")) streams.exchangeStream(streams.getStreamFromGlobalPool(streams.getDevice()));
    const auto weight = at::rand({1, 1}, run.device()).requires_grad_();
    const auto bias = at::rand({1}, run.device()).requires_grad_();
    at::linear(at::randn({1, 1}, run.device()), weight, bias);
  }
}
