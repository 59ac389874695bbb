#include <ATen/core/Tensor.h>
#include <ATen/ops/_sparse_mm.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/zeros.h>

#include "workload/run.h"

void memslope::workload(Run& run) {
  const auto dense = at::rand({100, 100});
  const auto recurrent = run.is("coo") ? dense.to_sparse() : dense.to_sparse_csr();

  if (run.is("product")) {
    while (run.next_step()) at::mm(recurrent, recurrent);
    return;
  }

  recurrent.requires_grad_();
  const auto readout = at::rand({1, 100}).requires_grad_();
  const int uses = run.is("used_once") ? 1 : 2;
  while (run.next_step()) {
    recurrent.mutable_grad().reset();
    readout.mutable_grad().reset();
    auto state = at::zeros({100, 1});
    at::Tensor output;
    for (int use = 0; use < uses; ++use) {
      state = at::_sparse_mm(recurrent, state);
      output = at::_sparse_mm(readout, state);
    }
    output.backward();
  }
}
