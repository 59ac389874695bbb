#include "diagnose/cause/stacks.h"

#include <utility>

#include "diagnose/cause/own_code.h"

namespace memslope {
namespace {

struct CalledFrames {
  std::vector<Frame> frames;  // outermost first
  double weight;
};

// Returns the longest run of first frames that stacks with more than `half` of the weight have in common.
std::vector<Frame> frames_of_most(std::vector<CalledFrames> stacks, double half) {
  std::vector<Frame> common;
  const auto next_frame = [&](bool with_line) -> std::optional<Frame> {
    std::map<Frame, double> weights;
    for (const auto& [frames, weight] : stacks) {
      Frame frame = frames[common.size()];
      if (!with_line) frame.line = 0;
      weights[frame] += weight;
      if (weights[frame] > half) return frame;
    }
    return std::nullopt;
  };
  while (true) {
    std::erase_if(stacks, [&](const CalledFrames& each) {
      return each.frames.size() <= common.size() ||
             (!common.empty() && each.frames[common.size() - 1] != common.back());
    });
    const std::optional<Frame> frame = next_frame(true);
    if (!frame) break;
    common.push_back(*frame);
  }
  // The stacks may agree on a function, but not on its line.
  if (const std::optional<Frame> function = next_frame(false)) common.push_back(*function);
  return common;
}

}  // namespace

Layer layer_of(probe::Memory memory) {
  switch (memory) {
    using enum probe::Memory;
    case heap:
    case objects:
      break;
    case tensors:
      return Layer::tensors;
    case mapped:
      return Layer::mapped;
    case shared:
      return Layer::shared_memory;
    case device:
      return Layer::device_tensors;
    case pinned:
      return Layer::pinned;
    case device_other:
      return Layer::device_other;
  }
  return Layer::heap;
}

Frame StackNamer::own_frame(const SampledStack& stack) const {
  const std::vector<Frame> frames = named(stack, false);
  return frames[innermost_own_frame(frames)];
}

bool StackNamer::is_arrows_pool(const SampledStack& stack) const {
  return stack.memory == probe::Memory::mapped &&
         std::ranges::any_of(stack.frames, [&](std::uint32_t number) {
           return frames_[number].file.find("libarrow.") != std::string::npos;
         });
}

void StackNamer::describe(Site& site, std::vector<WeighedStack> stacks, bool with_native) const {
  constexpr std::size_t most_stacks = 32;
  std::ranges::sort(stacks, std::greater(), &WeighedStack::weight);
  stacks.resize(std::min(stacks.size(), most_stacks));
  std::vector<CalledFrames> agreeing;
  double total = 0;
  for (const auto [stack, weight] : stacks) {
    const std::vector<Frame> frames = named(*stack, with_native);
    const auto own =
        std::make_reverse_iterator(frames.begin() + static_cast<std::ptrdiff_t>(innermost_own_frame(frames)));
    if (total == 0) site.callers.assign(frames.rbegin(), std::prev(own));
    agreeing.push_back({{own, frames.rend()}, weight});
    total += weight;
  }
  site.stack = frames_of_most(std::move(agreeing), total / 2);
}

std::vector<Frame> StackNamer::named(const SampledStack& stack, bool with_native) const {
  const bool skips_native = !with_native && is_pythons(stack);
  std::vector<Frame> frames;
  for (const std::uint32_t number : stack.frames) {
    if (!skips_native || !frames_[number].is_native())
      std::ranges::copy(name_(frames_[number]), std::back_inserter(frames));
  }
  return frames;
}

}  // namespace memslope
