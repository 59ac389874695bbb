#include "hunt/lost_sites.h"

#include <ranges>

#include "diagnose/diagnose.h"

namespace memslope {
namespace {

constexpr std::size_t most_functions = 8;
constexpr double least_share = 0.03;

bool has_part(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [=](auto part) { return text.find(part) != std::string_view::npos; });
}

// Whatever is lost, tensors and their graphs go with it, and they are the subject's own.
bool makes_tensor(const Frame& frame) {
  return has_part(frame.function, {"at::detail::", "TensorImpl", "StorageImpl", "make_tensor",
                                   "THPVariable_Wrap", "THPVariable_New", "THPFunction_", "process_outputs",
                                   "_wrap_outputs", "unpack_input", "VariableInfo", "AutogradMeta",
                                   "autograd::impl::", "autograd::VariableType::", "autograd::generated::",
                                   "ADInplaceOrView::", "autograd::as_view", "autograd::make_variable"});
}

// Allocators, containers and the interpreter allocate for anyone.
bool allocates_for_others(const Frame& frame) {
  if (frame.library.empty())
    return has_part(frame.file, {"/lib/python3", "<"}) && !has_part(frame.file, {"-packages/"});
  return has_part(frame.function, {"malloc", "calloc", "realloc"}) ||
         has_part(frame.library, {".cpython-"}) ||
         std::ranges::any_of(std::array{"python", "libpython", "libstdc++", "libc.", "libffi"},
                             [&](const char* start) { return frame.library.starts_with(start); }) ||
         std::ranges::any_of(std::array{"std::", "__gnu_cxx::", "c10::", "ska", "pybind11"},
                             [&](const char* start) { return frame.function.starts_with(start); });
}

// Returns "" for a stack that does not tell one cause from another.
std::string function_of(const SampledStack& stack, std::vector<RawFrame>& frames, Symbols& symbols) {
  if (stack.memory != probe::Memory::heap && stack.memory != probe::Memory::objects) return "";
  for (const std::uint32_t number : stack.frames) {
    symbols.resolve(frames[number]);
    for (const Frame& frame : frames_of(frames[number])) {
      const std::string file = Path(frame.file).filename();
      if (makes_tensor(frame) || file.starts_with("script_")) return "";
      if (!allocates_for_others(frame))
        return (frame.function.starts_with("0x") ? "" : frame.function + " in ") +
               (frame.library.empty() ? file : frame.library);
    }
  }
  return "";
}

// Of each stack that never gives anything back after the first quarter.
std::map<std::uint32_t, double> losses_in(const SiteHistory& history) {
  std::map<std::uint32_t, std::vector<double>> held;
  const auto floors = std::span(history.floors).subspan(history.floors.size() / 4);
  for (std::size_t index = 0; index < floors.size(); ++index) {
    for (const auto [stack, bytes] : floors[index].held)
      held.try_emplace(stack, floors.size()).first->second[index] = bytes;
  }
  std::map<std::uint32_t, double> losses;
  for (const auto& [stack, bytes] : held) {
    // What first shows at the last step may be freed by the next call.
    if (std::ranges::is_sorted(bytes) && bytes.size() > 2 && bytes[bytes.size() - 2] > bytes.front())
      losses[stack] = bytes.back() - bytes.front();
  }
  return losses;
}

}  // namespace

LostSites lost_sites(const SiteHistory& history, std::vector<RawFrame>& frames, Symbols& symbols) {
  const auto is_torch = [&](std::uint32_t frame) {
    return has_part(frames[frame].file, {"/torch/", "libtorch", "libc10"});
  };
  const auto is_package = [&](std::uint32_t frame) { return has_part(frames[frame].file, {"-packages/"}); };
  std::map<std::string, double> by_function;
  double total = 0;
  double elsewhere = 0;
  for (const auto [number, bytes] : losses_in(history)) {
    const SampledStack& stack = history.stacks[number];
    by_function[function_of(stack, frames, symbols)] += bytes;
    total += bytes;
    if (std::ranges::none_of(stack.frames, is_torch) && std::ranges::any_of(stack.frames, is_package))
      elsewhere += bytes;
  }
  const double named = total - by_function[""];
  std::multimap<double, std::string, std::greater<>> largest;
  for (const auto& [function, bytes] : by_function) {
    if (!function.empty() && bytes >= least_share * named) largest.emplace(bytes, function);
  }
  LostSites lost{.share_elsewhere = total > 0 ? elsewhere / total : 0};
  std::ranges::copy(largest | std::views::values | std::views::take(most_functions),
                    std::back_inserter(lost.functions));
  // A library that torch calls, such as MKL, has a function of its own for each operator.
  const std::string main = lost.functions.empty() ? "" : lost.functions.front();
  const std::string library = main.substr(main.rfind(' ') + 1);
  if (library.starts_with("lib") && has_part(library, {".so"}) && !has_part(library, {"libtorch", "libc10"}))
    add_once(lost.functions, library.substr(0, library.find_first_of("_.")));
  return lost;
}

}  // namespace memslope
