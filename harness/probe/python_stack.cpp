// A thread's own Python frames stand still while it is in C, so it can read them without the GIL.
#include <link.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

#include "probe/python.h"
#include "probe/python_layout.h"
#include "probe/stack.h"

namespace memslope::probe {
namespace {

constexpr std::size_t object_type = 8;
constexpr std::size_t object_length = 16;
constexpr std::size_t text_state = 32;
constexpr int most_python_frames = 256;

struct Interpreter {
  const PythonLayout* layout;
  int (*is_initialized)();
  int (*is_finalizing)();
  std::uintptr_t (*own_thread)();
  int (*line_at)(std::uintptr_t code, int offset);
  std::uintptr_t code_type;
  Range loop;
};
constinit Interpreter python{};

Text text_at(std::uintptr_t object, CarefulReader& reader) {
  constexpr std::uint32_t is_compact = 0x20;
  constexpr std::uint32_t is_ascii = 0x40;
  const auto state = reader.at<std::uint32_t>(object + text_state);
  if ((state & is_compact) == 0) return {"?", 1};
  const auto width = static_cast<std::uint16_t>(state >> 2U & 7U);
  const std::uintptr_t start =
      object + ((state & is_ascii) != 0 ? python.layout->ascii_text : python.layout->other_text);
  const std::size_t bytes = std::min<std::size_t>(reader.at(object + object_length), 1024) * width;
  if (!reader.can_read(start + bytes)) return {"?", 1};
  return {{reinterpret_cast<const char*>(start), bytes}, width};  // NOLINT(performance-no-int-to-ptr)
}

int line_of(std::uintptr_t frame, std::uintptr_t code, CarefulReader& reader) {
  const PythonLayout& layout = *python.layout;
  const std::uintptr_t place = frame + layout.frame_instruction;
  if (layout.code_instructions == 0) return python.line_at(code, 2 * reader.at<int>(place));
  const std::uintptr_t offset = reader.at(place) - code - layout.code_instructions;
  return python.line_at(code, offset < 2 * reader.at(code + object_length) ? static_cast<int>(offset) : -1);
}

std::uintptr_t innermost_frame_of(std::uintptr_t thread, CarefulReader& reader) {
  const PythonLayout& layout = *python.layout;
  const std::uintptr_t frame = reader.at(thread + layout.thread_frame);
  return layout.cframe_frame ? reader.at(frame + *layout.cframe_frame) : frame;
}

// A GPU's backward pass runs in a thread of its own, while the main thread stands still in the call that
// started it. So that thread takes the main thread's frames.
std::uintptr_t innermost_frame(CarefulReader& reader) {
  static constinit std::uintptr_t main_thread = 0;
  const std::uintptr_t own = python.own_thread();
  if (process_state->uses_devices && main_thread == 0 && syscall(SYS_gettid) == this_process)
    main_thread = own;
  const std::uintptr_t frame = innermost_frame_of(own, reader);
  if (frame != 0 || main_thread == 0 || !process_state->uses_devices) return frame;
  // The call cannot return while autograd's own thread works for it. For any other thread it could.
  std::array<char, 16> name{};
  if (prctl(PR_GET_NAME, name.data()) != 0 || !std::string_view(name.data()).starts_with("pt_autograd"))
    return 0;
  const std::uintptr_t waiting = innermost_frame_of(main_thread, reader);
  const std::uintptr_t code = reader.at(waiting + python.layout->frame_code) & ~reference_tags;
  const bool runs_backward =
      reader.at(code + object_type) == python.code_type &&
      text_at(reader.at(code + python.layout->code_name), reader).bytes == "_engine_run_backward";
  return runs_backward ? waiting : 0;
}

Range extent_of(void* function) {
  Dl_info library{};
  void* symbol = nullptr;
  if (dladdr1(function, &library, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) return {};
  return {address_of(function), address_of(function) + static_cast<const ElfW(Sym)*>(symbol)->st_size};
}

const PythonLayout* layout_of_program() {
  auto* const version = python_function<const char*()>("Py_GetVersion");
  // A debug or free-threaded build has other layouts.
  if (version == nullptr || python_function<void>("_Py_NegativeRefcount") != nullptr ||
      python_function<void>("_Py_DecRefShared") != nullptr)
    return nullptr;
  return layout_for(version());
}

}  // namespace

void find_python() {
  const OffHeap off_heap;
  if (const PythonLayout* const layout = layout_of_program()) {
    python = {layout,
              python_function<int()>("Py_IsInitialized"),
              python_function<int()>(layout->is_before("3.13") ? "_Py_IsFinalizing" : "Py_IsFinalizing"),
              python_function<std::uintptr_t()>("PyGILState_GetThisThreadState"),
              python_function<int(std::uintptr_t, int)>("PyCode_Addr2Line"),
              address_of(python_function<void>("PyCode_Type")),
              extent_of(python_function<void>("_PyEval_EvalFrameDefault"))};
    find_python_allocator();
  }
  dlerror();
}

bool is_python_running() {
  return python.layout != nullptr && python.is_initialized() != 0 && python.is_finalizing() == 0;
}

bool is_python_exiting() { return python.layout != nullptr && python.is_finalizing() != 0; }

bool is_in_interpreter_loop(std::uintptr_t address) { return python.loop.contains(address); }

std::uint64_t hash_of_python_position() {
  if (!is_python_running()) return 0;
  const PythonLayout& layout = *python.layout;
  CarefulReader reader;
  std::uint64_t hash = 0;
  std::uintptr_t frame = innermost_frame(reader);
  for (int frames = 0; frame != 0 && frames < most_python_frames;
       ++frames, frame = reader.at(frame + layout.frame_caller)) {
    hash = mixed(hash, reader.at(frame + layout.frame_code));
    hash = mixed(hash, reader.at<std::uint32_t>(frame + layout.frame_instruction));
  }
  return hash;
}

void add_python_frames(Stack& stack) {
  if (!is_python_running()) return;
  const PythonLayout& layout = *python.layout;
  CarefulReader reader;
  std::uintptr_t frame = innermost_frame(reader);
  for (int frames = 0; frame != 0 && frames < most_python_frames;
       ++frames, frame = reader.at(frame + layout.frame_caller)) {
    const std::uintptr_t code = reader.at(frame + layout.frame_code) & ~reference_tags;
    if (reader.at(code + object_type) != python.code_type) continue;  // where C calls Python
    const Text file = text_at(reader.at(code + layout.code_file), reader);
    if (is_shim(file.bytes)) continue;
    const int line = std::max(line_of(frame, code, reader), 0);
    if (!stack.add(static_cast<std::uint64_t>(line), file,
                   text_at(reader.at(code + layout.code_name), reader)))
      break;
  }
}

}  // namespace memslope::probe
