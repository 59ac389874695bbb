#include <ATen/core/Tensor.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/randn.h>
#include <torch/csrc/autograd/engine.h>
#include <torch/csrc/autograd/saved_variable_hooks.h>

#include <cstdint>
#include <memory>

#include "workload/run.h"

namespace {

enum class Packing { no_hooks, itself, detached };

class PackHooks : public torch::autograd::SavedVariableHooks {
 public:
  explicit PackHooks(Packing packing) : packing_(packing) {}

  void call_pack_hook(const at::Tensor& tensor) override {
    packed_ = packing_ == Packing::detached ? tensor.detach() : tensor;
  }
  at::Tensor call_unpack_hook() override { return packed_; }

 private:
  Packing packing_;
  at::Tensor packed_;
};

// Autograd asks the default engine for the hooks of each tensor that it saves. That is how Python's
// saved_tensors_hooks works too.
struct HookedEngine : torch::autograd::Engine {
  static Engine& instance() {
    static HookedEngine engine;
    return engine;
  }

  std::unique_ptr<torch::autograd::SavedVariableHooks> get_default_saved_variable_hooks() override {
    return packing == Packing::no_hooks ? nullptr : std::make_unique<PackHooks>(packing);
  }

  static inline Packing packing = Packing::no_hooks;
};

}  // namespace

void memslope::workload(Run& run) {
  torch::autograd::set_default_engine_stub(&HookedEngine::instance);

  const auto linear = [](int64_t inputs, int64_t outputs) {
    return [weight = at::randn({outputs, inputs}).requires_grad_(),
            bias = at::randn({outputs}).requires_grad_()](const at::Tensor& input) {
      return at::linear(input, weight, bias);
    };
  };
  const auto first = linear(10, 20);
  const auto wide = linear(20, 3000);
  const auto last = linear(3000, 40);

  const auto inputs = at::randn({16, 10});
  const auto forward = [&] {
    auto hidden = first(inputs).relu();
    HookedEngine::packing = run.is("detach") ? Packing::detached : Packing::itself;
    hidden = wide(hidden).relu();
    HookedEngine::packing = Packing::no_hooks;
    return last(hidden);
  };

  while (run.next_step()) {
    const auto loss = forward().sum();
    // As a checkpoint recomputes: with a graph of its own, through which no backward pass runs.
    if (!run.is("no_recomputation")) forward();
    loss.backward();
  }
}
