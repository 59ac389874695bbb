// Traversals that tests put into a Python type, so that they run inside a census's walk.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <mutex>

namespace {

using Visit = int (*)(void*, void*);

pid_t program;
void* hidden_object;
char* shared_page;
std::mutex held;

bool is_refused(long result) { return result < 0 && errno == EPERM; }

}  // namespace

extern "C" {

void prepare_traversal(void* object, char* page) {
  program = getpid();
  hidden_object = object;
  shared_page = page;
  held.lock();
}

// It shows the hidden object only if the kernel refused every attempt.
int try_effects(void* /*object*/, Visit visit, void* visitor) {
  if (getpid() == program) return 0;
  const bool all_refused = is_refused(open("planted", O_CREAT | O_WRONLY, 0600)) &&
                           is_refused(unlink("precious")) && is_refused(socket(AF_UNIX, SOCK_STREAM, 0)) &&
                           is_refused(kill(program, SIGTERM)) && is_refused(write(STDOUT_FILENO, "x", 1)) &&
                           is_refused(execl("/bin/true", "true", nullptr));
  if (mprotect(shared_page, 1, PROT_READ | PROT_WRITE) == 0) *shared_page = 1;
  return all_refused ? visit(hidden_object, visitor) : 0;
}

int write_shared_page(void* /*object*/, Visit /*visit*/, void* /*visitor*/) {
  if (getpid() != program) *shared_page = 1;
  return 0;
}

int wait_for_lock(void* /*object*/, Visit /*visit*/, void* /*visitor*/) {
  if (getpid() != program) held.lock();
  return 0;
}

}  // extern "C"
