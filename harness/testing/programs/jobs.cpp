// Usage: jobs PART... Plays the parts of a job one after another. None marks a step unless it says so.
#include <fcntl.h>
#include <memslope/step.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <thread>
#include <vector>

extern "C" void* __libc_malloc(std::size_t size);
extern "C" void __libc_free(void* block);

namespace {

using namespace std::chrono_literals;

constexpr std::size_t block = 100'000;
std::vector<void*> kept;
void* volatile used = nullptr;  // keeps the compiler from removing an allocation

void* filled(std::size_t size) {
  used = std::memset(std::malloc(size), 1, size);
  return used;
}

void keep(std::size_t size = block) { kept.push_back(filled(size)); }
void work() { std::free(filled(block)); }

void release() {
  for (void* each : kept) std::free(each);
  kept.clear();
}

// A step each 10 ms.
void repeat(int times, const std::function<void()>& step) {
  auto next = std::chrono::steady_clock::now();
  for (int done = 0; done < times; ++done) {
    step();
    std::this_thread::sleep_until(next += 10ms);
  }
}

void marked(const std::function<void()>& step) {
  for (int done = 0; done < 200; ++done) {
    step();
    memslope_step();
  }
}

void leak() {
  repeat(250, [] { keep(); });
}

void keep_floats() {
  repeat(200, [] {
    keep(24);
    memslope_step();
  });
}

void serve_requests() {
  for (int request = 0; request < 4; ++request) {
    std::this_thread::sleep_for(1500ms);
    repeat(3, work);
  }
}

void in_child(const std::function<void()>& part) {
  if (fork() != 0) return;
  part();
  _exit(0);
}

void shrinking_child() {
  in_child([] {
    for (int count = 0; count < 250; ++count) keep();
    repeat(250, [] {
      std::free(kept.back());
      kept.pop_back();
    });
  });
}

void leaking_worker() {
  in_child([] {
    prctl(PR_SET_NAME, "pt_data_worker");
    leak();
  });
}

void pile_of_processes() {
  for (int count = 0; count < 30; ++count) {
    in_child([] {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      keep(20 * block);
      pause();
    });
    keep(2000);
    std::this_thread::sleep_for(50ms);
    memslope_step();
  }
}

void read_mapped_file() {
  constexpr std::size_t size = 250 * block;
  const int file = open(".", O_TMPFILE | O_RDWR, 0600);
  if (ftruncate(file, size) != 0) std::abort();
  const volatile char* next = static_cast<char*>(mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0));
  repeat(250, [&] {
    work();
    for (std::size_t offset = 0; offset < block; offset += 1000) static_cast<void>(next[offset]);
    next += block;
  });
}

void print_epochs() {
  for (int epoch = 0; epoch < 8; ++epoch) {
    keep();
    repeat(15, [=] { std::fprintf(stderr, "\repoch %d", epoch); });
    std::fprintf(stderr, "\n");
  }
}

// A child of memslope, under --step.
void signal_relay(int signal) {
  const std::string parent = std::to_string(getppid());
  std::ifstream siblings("/proc/" + parent + "/task/" + parent + "/children");
  for (std::string sibling, name; siblings >> sibling;) {
    if (std::ifstream("/proc/" + sibling + "/comm") >> name && name == "memslope-relay")
      kill(std::stoi(sibling), signal);
  }
  std::this_thread::sleep_for(100ms);
}

void free_before_the_last_line_is_read() {
  signal_relay(SIGSTOP);
  std::fprintf(stderr, "epoch 8\n");
  release();
  std::this_thread::sleep_for(200ms);
  signal_relay(SIGCONT);
}

// The last block keeps the others from being trimmed.
void drain_a_queue() {
  for (int count = 0; count < 200; ++count) keep();
  filled(block);
  marked([] {
    std::free(kept.back());
    kept.pop_back();
  });
}

// Exits with their number.
void count_signals() {
  static volatile std::sig_atomic_t received = 0;
  std::signal(SIGTERM, [](int) { received = received + 1; });
  std::ofstream("ready") << '\n';
  std::this_thread::sleep_for(2s);
  std::exit(received);
}

// Exits with the number of signals that went to a thread that allocates, and not to the main one.
void interrupt_main_thread() {
  static std::atomic<int> astray;
  std::signal(SIGINT, [](int) { astray += syscall(SYS_gettid) != getpid() ? 1 : 0; });
  std::thread([] {
    repeat(100, [] {
      kill(getpid(), SIGINT);
      munmap(mmap(nullptr, block, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), block);
    });
  }).join();
  std::exit(astray);
}

void in_phase(const char* name, const std::function<void()>& part) {
  memslope_enter_phase(name);
  part();
  memslope_leave_phase(name);
}

void leak_in_validation() {
  marked([] {
    in_phase("epoch", [] {
      in_phase("training", work);
      in_phase("<b>validation|", [] { keep(); });
    });
  });
}

const std::map<std::string, void (*)()>& parts() {
  static const std::map<std::string, void (*)()> all = {
      {"train", [] { repeat(300, work); }},
      {"leak", leak},
      {"burst", [] { repeat(30, [] { keep(50 * block); }); }},
      {"slow_leak", [] { repeat(250, [] { keep(block / 100); }); }},
      {"tick", [] { repeat(400, [] {}); }},
      {"blip", [] { keep(50 * block); }},
      {"note", [] { keep(block / 50); }},
      {"requests", serve_requests},
      {"idle", [] { std::this_thread::sleep_for(3s); }},
      {"pause", [] { std::this_thread::sleep_for(1500ms); }},
      {"release", release},
      {"die", [] { raise(SIGKILL); }},
      {"mark", [] { memslope_step(); }},
      {"marked_train", [] { marked(work); }},
      {"marked_leak", [] { marked([] { keep(); }); }},
      {"marked_floats", keep_floats},
      {"marked_unseen_frees", [] { marked([] { __libc_free(filled(block)); }); }},
      {"marked_unseen_leak", [] { marked([] { used = std::memset(__libc_malloc(block), 1, block); }); }},
      {"named_phases", leak_in_validation},
      {"enter", [] { memslope_enter_phase("last"); }},
      {"count_signals", count_signals},
      {"own_group", [] { setpgid(0, 0); }},
      {"interrupt_main_thread", interrupt_main_thread},
      {"epochs", print_epochs},
      {"late_last_line", free_before_the_last_line_is_read},
      {"kill_relay", [] { signal_relay(SIGKILL); }},
      {"flood", [] { std::printf("%01000000d\n", 1); }},
      {"marked_drain", drain_a_queue},
      {"shrinking_child", shrinking_child},
      {"leaking_worker", leaking_worker},
      {"wait", [] { wait(nullptr); }},
      {"processes", pile_of_processes},
      {"sleeping_daemon", [] { in_child([] { std::this_thread::sleep_for(6s); }); }},
      {"main_thread_exits",
       [] {
         std::thread(leak).detach();
         pthread_exit(nullptr);
       }},
      {"mapped_file", read_mapped_file},
  };
  return all;
}

}  // namespace

int main(int count, char** words) {
  kept.reserve(10'000);
  for (const char* part : std::span(words + 1, words + count)) parts().at(part)();
}
