// Usage: probed TASK [ARGUMENT...]. Does one thing that the probe must count, or must survive.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

// Null unless something defines them, which is how programs look for an allocator or for CUDA.
extern "C" {
[[gnu::weak]] void* mallocx(std::size_t size, int flags);
[[gnu::weak]] void* rallocx(void* block, std::size_t size, int flags);
[[gnu::weak]] std::size_t xallocx(void* block, std::size_t size, std::size_t extra, int flags);
[[gnu::weak]] void dallocx(void* block, int flags);
[[gnu::weak]] void sdallocx(void* block, std::size_t size, int flags);
[[gnu::weak]] void* tc_malloc(std::size_t size);
[[gnu::weak]] void* tc_realloc(void* block, std::size_t size);
[[gnu::weak]] void* tc_newarray(std::size_t size);
[[gnu::weak]] int tc_posix_memalign(void** block, std::size_t alignment, std::size_t size);
[[gnu::weak]] void tc_free_sized(void* block, std::size_t size);
[[gnu::weak]] int cudaHostAlloc(void** block, std::size_t size, unsigned flags);
}

namespace {

using Strings = std::vector<std::string>;
constexpr std::size_t mebibyte = 1 << 20;
void* volatile kept = nullptr;

void* allocate(std::size_t size) {
  kept = std::malloc(size);
  return kept;
}

void require(bool holds) {
  if (!holds) std::abort();
}

// Keeps 2 KiB a round.
void use_extended_calls(const Strings& words) {
  constexpr int zeroed_and_aligned_to_256 = 0x40 | 8;
  for (int round = std::stoi(words.at(0)); round > 0; --round) {
    sdallocx(allocate(1000), 1000, 0);
    auto* const block = static_cast<char*>(mallocx(1000, zeroed_and_aligned_to_256));
    require(reinterpret_cast<std::uintptr_t>(block) % 256 == 0 && block[999] == 0);
    block[999] = 7;
    auto* const moved = static_cast<char*>(rallocx(block, 50'000, 0));
    require(moved[999] == 7 && xallocx(moved, 20'000, 0, 0) >= 20'000);
    dallocx(moved, 0);
    std::free(mallocx(3000, 0));
    kept = mallocx(1024, 0);

    tc_free_sized(allocate(1000), 1000);
    std::free(tc_realloc(tc_newarray(10), 3000));
    void* aligned = nullptr;
    require(tc_posix_memalign(&aligned, 256, 1000) == 0);
    std::free(aligned);
    kept = tc_malloc(1024);
  }
}

void allocate_in_raw_child(const Strings& /*words*/) {
  allocate(1);
  if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
    for (int block = 0; block < 1024; ++block) allocate(1024);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    _exit(0);
  }
  wait(nullptr);
}

// Each keeps 1,000 bytes.
void run_threads_in_turn(const Strings& words) {
  for (int thread = std::stoi(words.at(0)); thread > 0; --thread) std::thread([] { allocate(1000); }).join();
}

void reserve_and_fork(const Strings& /*words*/) {
  auto* const start = static_cast<char*>(
      mmap(nullptr, std::size_t{1} << 42U, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  require(start != MAP_FAILED && mprotect(start, 8 * mebibyte, PROT_READ | PROT_WRITE) == 0);
  std::memset(start, 1, 8 * mebibyte);
  if (fork() == 0) {
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    _exit(0);
  }
  wait(nullptr);
}

void hide_and_wait(const Strings& words) {
  require(geteuid() != 0 || setuid(std::stoul(words.at(0))) == 0);
  allocate(mebibyte);
  prctl(PR_SET_DUMPABLE, 0);
  dprintf(STDOUT_FILENO, "ready\n");
  sleep(30);
}

void open_each(const Strings& paths) {
  for (const std::string& path : paths) close(open64(path.c_str(), O_RDONLY));
}

// One mebibyte by each way. The name is of a file in /dev/shm, to which each way adds its own ending.
void create_shared_files(const Strings& words) {
  const std::string path = "/dev/shm/" + words.at(0);
  std::string pattern = path + "-XXXXXX";
  for (const int file : {shm_open((words[0] + "-shm").c_str(), O_CREAT | O_EXCL | O_RDWR, 0600),
                         open((path + "-open").c_str(), O_CREAT | O_RDWR, 0600),
                         openat(open("/dev/shm", O_PATH), (words[0] + "-at").c_str(), O_CREAT | O_RDWR, 0600),
                         fileno(std::fopen((path + "-stream").c_str(), "w")), mkstemp(pattern.data())})
    require(posix_fallocate(file, 0, mebibyte) == 0);
}

void load_cuda_module(const Strings& words) {
  void* const module = dlopen(words.at(0).c_str(), RTLD_NOW | RTLD_LOCAL);
  require(module != nullptr);
  require(reinterpret_cast<int (*)(const char*)>(dlsym(module, "use_cuda"))(words.at(1).c_str()) == 0);
}

void look_for_cuda(const Strings& /*words*/) {
  void* block = nullptr;
  require(cudaHostAlloc == nullptr || cudaHostAlloc(&block, 1, 0) != 0);
  require(dlerror() == nullptr);
}

}  // namespace

int main(int count, char** words) {
  const std::map<std::string, void (*)(const Strings&)> tasks = {
      {"cuda", load_cuda_module},
      {"extended", use_extended_calls},
      {"hide", hide_and_wait},
      {"no_cuda", look_for_cuda},
      {"open", open_each},
      {"raw_fork", allocate_in_raw_child},
      {"reserve", reserve_and_fork},
      {"shared_files", create_shared_files},
      {"threads", run_threads_in_turn},
  };
  tasks.at(words[1])(Strings(words + 2, words + count));
}
