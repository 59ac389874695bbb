// Makes a running process call memslope_enter() of the probe, which it loads if need be. It reads the pid
// and the paths of the files from its standard input, and answers in the form of outcome.h. It is a program
// of its own so that memslope can give up on it: the kernel lets a thread go when its tracer ends.
#include <fcntl.h>
#include <poll.h>

#include <csignal>
#include <iostream>

#include "base/clock.h"
#include "helpers/attach/inject.h"
#include "helpers/attach/outcome.h"
#include "helpers/attach/thread_choice.h"
#include "os/procfs.h"

namespace memslope::attach {
namespace {

template <typename Function>
void set(Function*& function, probe::Range symbol) {
  function = reinterpret_cast<Function*>(symbol.begin);  // NOLINT(performance-no-int-to-ptr)
}

Functions functions_of(const Target& target) {
  Functions functions{};
  const auto from_glibc = [&](auto& function, const char* name) {
    set(function, target.find_in_glibc(name));
    if (function == nullptr)
      throw Refusal(
          "It is static, or does not use glibc's libraries for threads and dlopen, so it can load nothing.");
  };
  from_glibc(functions.syscall, "syscall");
  from_glibc(functions.errno_location, "__errno_location");
  from_glibc(functions.dlopen, "dlopen");
  from_glibc(functions.dlsym, "dlsym");
  from_glibc(functions.dlerror, "dlerror");
  from_glibc(functions.pthread_create, "pthread_create");
  from_glibc(functions.pthread_join, "pthread_join");
  from_glibc(functions.pthread_detach, "pthread_detach");
  set(functions.is_python_running, target.find("Py_IsInitialized", "libpython"));
  set(functions.release_gil, target.find("PyGILState_Release", "libpython"));
  if (functions.is_python_running != nullptr && functions.release_gil != nullptr)
    set(functions.take_gil, target.find("PyGILState_Ensure", "libpython"));
  return functions;
}

void refuse_if_unsafe(const Target& target) {
  const std::string status = try_read(living_folder(target.process()) / "status").value_or("");
  const auto says = [&](const char* text) { return status.find(text) != std::string::npos; };
  if (says("\nState:\tT")) throw Refusal("It is stopped. `kill -CONT` lets it go on.", true);
  if (says("\nx86_Thread_features:\tshstk")) throw Refusal("It runs with a shadow stack.");
  if (says("\nSeccomp:\t1")) throw Refusal("It runs in seccomp's strict mode.");
  if (target.find("__asan_init", "libasan").begin != 0 || target.find("__tsan_init", "libtsan").begin != 0)
    throw Refusal("It was built with a sanitizer, which has hooks of its own.");
  if (!__builtin_cpu_supports("xsave")) throw Refusal("This processor lacks the instruction XSAVE.");
  if (!borrow_descriptor(target.process(), -1) && errno != EBADF) {
    if (errno == EPERM) refuse_for_permission(target.process());
    throw Refusal("That needs Linux 5.6 or later. `with memslope.watch():` in the program does not.");
  }
}

// Loading may wait for the GIL for any time.
std::string answer_on(const Descriptor& socket) {
  pollfd answer{.fd = socket.get(), .events = POLLIN};
  poll(&answer, 1, -1);
  std::array<char, 1024> text{};
  if (read(socket.get(), text.data(), text.size() - 1) <= 0) throw Refusal("It did not answer.", true);
  return text.data();
}

void enter(pid_t process, const Files& files) {
  constexpr double patience = 1;
  constexpr unsigned longest_trace_seconds = 5;
  const Target target(process);
  const Functions functions = functions_of(target);
  refuse_if_unsafe(target);
  ThreadChoice choice(process);
  for (const double deadline = now() + patience; now() < deadline; usleep(1000)) {
    const pid_t thread = choice.next();
    if (thread == 0) continue;
    alarm(longest_trace_seconds);
    const Descriptor socket = inject(target, thread, functions, files);
    alarm(0);
    if (!socket) continue;
    if (const std::string refusal = answer_on(socket); !refusal.empty()) throw Refusal(refusal);
    return;
  }
  throw Refusal("None of its threads came to a point at which it could be stopped without harm.", true);
}

}  // namespace
}  // namespace memslope::attach

int main() {
  using namespace memslope::attach;
  setsid();  // What kills memslope's group lets this finish the little that it does.
  sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  pid_t process = 0;
  std::cin >> process;
  Files files;
  for (int file = 0; file < file_count; ++file) {
    std::string path;
    std::cin >> path;
    files.at(file) = memslope::Descriptor(
        open(path.c_str(), file == state_file || file == results_file ? O_RDWR : O_RDONLY));
  }
  try {
    enter(process, files);
    std::cout << static_cast<char>(Outcome::entered);
  } catch (const Refusal& refusal) {
    std::cout << static_cast<char>(refusal.may_pass ? Outcome::not_now : Outcome::refused) << refusal.what();
  }
}
