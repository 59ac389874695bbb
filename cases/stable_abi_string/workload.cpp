#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/zeros.h>
#include <torch/version.h>

#include "workload/run.h"

// The stable ABI has had strings since 2.10.
#if TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= 10
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/tensor.h>

namespace {

// NOLINTBEGIN(performance-unnecessary-value-param): TORCH_BOX takes these by value.
void by_name(torch::stable::Tensor /*cache*/, std::string /*type*/) {}
void by_number(torch::stable::Tensor /*cache*/, std::int64_t /*type*/) {}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace

STABLE_TORCH_LIBRARY(memslope, library) {
  library.def("by_name(Tensor cache, str type) -> ()");
  library.def("by_number(Tensor cache, int type) -> ()");
}

STABLE_TORCH_LIBRARY_IMPL(memslope, CompositeExplicitAutograd, library) {
  library.impl("by_name", TORCH_BOX(&by_name));
  library.impl("by_number", TORCH_BOX(&by_number));
}
#endif

void memslope::workload(Run& run) {
  const bool is_number = run.is("integer");
  const auto operation = c10::Dispatcher::singleton().findSchemaOrThrow(
      is_number ? "memslope::by_number" : "memslope::by_name", "");
  const auto cache = at::zeros({16});
  while (run.next_step()) {
    for (int call = 0; call < 1000; ++call) {
      torch::jit::Stack stack = {cache, is_number ? c10::IValue(1) : c10::IValue("auto")};
      operation.callBoxed(stack);
    }
  }
}
