// What sampled stacks say of the line that they go through.
#pragma once

#include <functional>

#include "capture/capture.h"

namespace memslope {

// Several where functions were inlined, innermost first.
using FrameNamer = std::function<std::vector<Frame>(const RawFrame&)>;

Layer layer_of(probe::Memory memory);

struct WeighedStack {
  const SampledStack* stack;
  double weight;
};

// Native names are slow to find, so under Python they wait until they are asked for.
class StackNamer {
 public:
  StackNamer(const Capture& capture, FrameNamer name) : frames_(capture.frames), name_(std::move(name)) {}

  // The stack must have a frame.
  [[nodiscard]] bool is_pythons(const SampledStack& stack) const {
    return !frames_[stack.frames.back()].is_native();
  }
  [[nodiscard]] Frame own_frame(const SampledStack& stack) const;

  // Returns whether Arrow took that memory for its own pool.
  [[nodiscard]] bool is_arrows_pool(const SampledStack& stack) const;

  // Adds the callers, and the frames from the user's line inwards for as long as one has most of the weight.
  void describe(Site& site, std::vector<WeighedStack> stacks, bool with_native) const;

 private:
  [[nodiscard]] std::vector<Frame> named(const SampledStack& stack, bool with_native) const;

  const std::vector<RawFrame>& frames_;
  FrameNamer name_;
};

}  // namespace memslope
