#include <ATen/DLConvertor.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/zeros.h>

#include "workload/run.h"

void memslope::workload(Run& run) {
  const auto type = run.is("as_written") ? at::kFloat8_e4m3fn : at::kBits8;
  const bool as_bytes = run.is("as_bytes") || run.is("never_deleted");
  while (run.next_step()) {
    const auto tensor = at::zeros({512, 512}, at::kByte).view(type);
    try {
      DLManagedTensor* exported = at::toDLPack(as_bytes ? tensor.view(at::kByte) : tensor);
      if (!run.is("never_deleted")) exported->deleter(exported);
    } catch (const c10::Error&) {
      if (as_bytes) throw;
      continue;
    }
    TORCH_CHECK(!run.is("reported"), "this libtorch can export bits8, so the case needs another type");
  }
}
