#include "diagnose/cause/own_code.h"

#include <filesystem>

namespace memslope {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [=](auto part) { return text.find(part) != std::string_view::npos; });
}

enum class Origin { runtime, library, unnamed, own };

Origin origin_of_python(const std::string& file) {
  // `python -c` has such a name, and so has code that a library generates.
  if (file == "<string>" || file == "<stdin>") return Origin::unnamed;
  if (file.starts_with("<ipython-input-") || file.starts_with("<python-input-")) return Origin::own;
  if (file.starts_with('<') || has_any(file, {"-packages/torch/", "/torchinductor_"})) return Origin::runtime;
  if (has_any(file, {"-packages/"})) return Origin::library;
  const bool is_launcher =
      std::filesystem::path(file).parent_path().filename() == "bin" && !file.ends_with(".py");
  return is_launcher || has_any(file, {"/lib/python3", "/lib64/python3"}) ? Origin::runtime : Origin::own;
}

Origin origin_of(const Frame& frame) {
  if (frame.library.empty()) return origin_of_python(frame.file);
  for (const char* name : {"ld-linux", "libc.", "libc-", "libpthread", "libstdc++", "libgomp", "libomp",
                           "libiomp", "libc10", "libtorch", "libpython"}) {
    if (frame.library.starts_with(name)) return Origin::runtime;
  }
  if (frame.line == 0) return has_any(frame.library, {".so"}) ? Origin::library : Origin::unnamed;
  return has_any(frame.file, {"/include/"}) ? Origin::library : Origin::own;
}

}  // namespace

std::size_t innermost_own_frame(std::span<const Frame> frames) {
  const auto rank = [](const Frame& frame) { return std::pair(frame.library.empty(), origin_of(frame)); };
  return static_cast<std::size_t>(std::ranges::max_element(frames, {}, rank) - frames.begin());
}

}  // namespace memslope
