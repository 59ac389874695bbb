// Offsets in CPython's structures, which stay the same within a minor version. One build serves every
// version, so it cannot take them from Python's headers.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace memslope::probe {

struct PythonLayout {
  std::string_view version;
  std::size_t thread_frame;
  std::optional<std::size_t> cframe_frame;  // where the thread has a _PyCFrame in between
  std::size_t frame_code;
  std::size_t frame_caller;
  std::size_t frame_instruction;
  std::size_t code_instructions;  // zero where a frame has its instruction's index
  std::size_t code_file;
  std::size_t code_name;
  std::size_t ascii_text;
  std::size_t other_text;

  // Only a census needs the rest.
  std::size_t frame_globals;
  std::size_t frame_namespace;  // f_locals
  std::size_t frame_variables;  // localsplus
  std::size_t generator_frame;
  std::size_t type_shared_keys;
  std::size_t frozen_generation;  // from the youngest

  [[nodiscard]] constexpr bool is_before(std::string_view other) const { return version < other; }
};

inline constexpr std::array<PythonLayout, 5> python_layouts = {{
    {"3.10.", 24, {}, 32, 24, 96, 0, 104, 112, 48, 72, 48, 56, 352, 16, 872, 80},
    {"3.11.", 56, 8, 32, 48, 56, 184, 112, 128, 48, 72, 8, 24, 72, 80, 872, 80},
    {"3.12.", 56, 0, 0, 8, 56, 192, 112, 128, 40, 56, 24, 40, 72, 72, 880, 80},
    {"3.13.", 72, {}, 0, 8, 56, 200, 112, 128, 40, 56, 24, 40, 72, 72, 880, 80},
    {"3.14.", 72, {}, 0, 8, 56, 208, 112, 128, 40, 56, 24, 40, 80, 72, 880, 72},
}};

// By what Py_GetVersion gives. Null for a version that is not known.
constexpr const PythonLayout* layout_for(std::string_view version) {
  for (const PythonLayout& layout : python_layouts) {
    if (version.starts_with(layout.version)) return &layout;
  }
  return nullptr;
}

// The low bits of a frame's references, from 3.14 on. An integer that is no object has both.
inline constexpr std::size_t reference_tags = 3;

// The interpreter's own frames have these for a file.
constexpr bool is_shim(std::string_view file) { return file == "<shim>" || file == "__init__"; }

}  // namespace memslope::probe
