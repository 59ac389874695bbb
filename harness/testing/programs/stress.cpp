// Usage: stress SEED. Forks, signals, threads, mappings and tensors at once. Alone it always ends, with
// status 0, and frees every tensor.
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>
#include <vector>

#include "stand_in_c10.h"

namespace {

using Random = std::minstd_rand;

void require(bool holds) {
  if (!holds) std::abort();
}

void use_mapping() {
  constexpr std::size_t size = 65536;
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void* const moved = mremap(start, size, 2 * size, MREMAP_MAYMOVE);
  require(moved != MAP_FAILED && munmap(moved, 2 * size) == 0);
}

void use_block(std::size_t size) {
  void* volatile block = std::malloc(size);
  std::free(block);
}

void use_tensors(std::size_t count) {
  std::vector<void*> tensors(count);
  for (void*& tensor : tensors) tensor = c10::alloc_cpu(100);
  for (void* tensor : tensors) c10::free_cpu(tensor);
}

void use_memory(Random& random) {
  const auto choice = random() % 4;
  if (choice == 0) use_mapping();
  if (choice == 1) use_block(random() % 1000);
  if (choice == 2) use_block(1 << 20);
  if (choice == 3) use_tensors(random() % 20);
}

void await(pid_t child) {
  int status = 1;
  require(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0);
}

void run_child(Random& random) {
  const bool raw = random() % 2 == 0;
  const pid_t child = raw ? static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) : fork();
  if (child != 0) return await(child);
  use_mapping();
  if (!raw) use_tensors(10);  // a raw child may have inherited a lock of malloc's
  _exit(0);
}

template <void (*action)()>
void on_signal(int number) {
  struct sigaction handling{};
  handling.sa_flags = SA_RESTART;
  handling.sa_handler = [](int) {
    const int saved_errno = errno;
    action();
    errno = saved_errno;
  };
  sigaction(number, &handling, nullptr);
}

void set_timer(suseconds_t first, suseconds_t interval) {
  const itimerval timer{{0, interval}, {0, first}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

std::atomic<bool> timer_fired;
std::atomic<bool> is_child;

// The child returns from the handler, and finishes whatever the signal interrupted.
void fork_and_return() {
  const pid_t child = fork();
  is_child = child == 0;
  if (!is_child) await(child);
  timer_fired = true;
}

// glibc allows this only while there has been one thread.
void fork_in_handlers(Random& random) {
  on_signal<fork_and_return>(SIGALRM);
  for (int round = 0; round < 12; ++round) {
    timer_fired = false;
    set_timer(static_cast<suseconds_t>(50 + random() % 300), 0);
    while (!timer_fired) use_memory(random);
    if (is_child) _exit(0);
  }
}

sem_t stopped;
sem_t may_go;

void stop() {
  sem_post(&stopped);
  TEMP_FAILURE_RETRY(sem_wait(&may_go));
}

void work(Random random, bool spawns, const std::atomic<bool>& done) {
  while (!done) {
    use_memory(random);
    if (spawns && random() % 64 == 0) run_child(random);
    if (spawns && random() % 64 == 0) std::thread(use_tensors, 10).join();
  }
}

// As a garbage collector does, while a timer's handler maps memory too.
void stop_threads(Random& random) {
  sem_init(&stopped, 0, 0);
  sem_init(&may_go, 0, 0);
  on_signal<stop>(SIGUSR1);
  on_signal<use_mapping>(SIGALRM);
  set_timer(500, 500);

  // A thread that is stopped in a fork, or as it starts another, holds locks of malloc's.
  const bool spawns = random() % 2 == 0;
  std::atomic<bool> done = false;
  std::vector<std::thread> workers(1 + random() % 3);
  for (std::thread& worker : workers) worker = std::thread(work, Random(random()), spawns, std::cref(done));
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(30);
  while (std::chrono::steady_clock::now() < end) {
    usleep(random() % 300);
    pthread_kill(workers[random() % workers.size()].native_handle(), SIGUSR1);
    TEMP_FAILURE_RETRY(sem_wait(&stopped));
    use_mapping();
    if (!spawns) use_tensors(50);
    sem_post(&may_go);
  }
  done = true;
  for (std::thread& worker : workers) worker.join();
  set_timer(0, 0);
}

}  // namespace

int main(int /*count*/, char** words) {
  std::seed_seq seed{std::strtoul(words[1], nullptr, 10)};
  Random random(seed);
  fork_in_handlers(random);
  stop_threads(random);
}
