// Makes the calls that libtorch's CUDA allocators make, for `probed cuda TASK`.
#include <memslope/step.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string_view>

#include "stand_in_c10.h"

extern "C" {
int cudaGetDeviceProperties(char* properties, int device);
int cudaSetDevice(int device);
int cudaMalloc(void** block, std::size_t size);
int cudaMallocManaged(void** block, std::size_t size, unsigned flags);
int cudaMallocHost(void** block, std::size_t size);
int cudaFree(void* block);
int cudaMallocAsync(void** block, std::size_t size, void* stream);
int cudaFreeAsync(void* block, void* stream);
int cudaHostAlloc(void** block, std::size_t size, unsigned flags);
int cudaFreeHost(void* block);
int cudaHostRegister(void* block, std::size_t size, unsigned flags);
int cudaHostUnregister(void* block);
}

namespace {

constexpr c10::Device cpu{0, -1};
constexpr c10::Device first_gpu{1, 0};

// Leaves 100 bytes allocated in 2,000 reserved, after emptying the cache of 5,000 more.
int use_cache() {
  void* kept = nullptr;
  void* cached = nullptr;
  const int status = cudaMalloc(&kept, 2000) | cudaMalloc(&cached, 5000);
  c10::reportMemoryUsageToProfiler(kept, 100, 100, 2000, first_gpu);
  c10::reportMemoryUsageToProfiler(cached, 4000, 4100, 7000, first_gpu);
  c10::reportMemoryUsageToProfiler(cached, -4000, 100, 7000, first_gpu);
  c10::reportMemoryUsageToProfiler(nullptr, 1, 1, 1, cpu);
  return status | cudaFree(cached) | (c10::reports_received != 4 ? 1 : 0);
}

// Leaves 300 bytes on the second device.
int use_pool() {
  void* kept = nullptr;
  void* freed = nullptr;
  if (cudaSetDevice(1) != 0 || cudaMallocAsync(&kept, 300, nullptr) != 0 ||
      cudaMallocAsync(&freed, 900, nullptr) != 0)
    return 1;
  return cudaFreeAsync(freed, nullptr);
}

// Leaves 60 bytes on the current device, as a library does that has no cache.
int use_runtime() {
  void* kept = nullptr;
  void* freed = nullptr;
  return cudaMalloc(&kept, 50) != 0 || cudaMallocManaged(&kept, 10, 1) != 0 || cudaMalloc(&freed, 800) != 0
             ? 1
             : cudaFree(freed);
}

// Leaves 40 bytes, and 10 that are registered.
int pin() {
  static std::array<char, 64> buffer;
  void* kept = nullptr;
  void* freed = nullptr;
  if (cudaHostAlloc(&kept, 30, 0) != 0 || cudaMallocHost(&kept, 10) != 0 ||
      cudaHostAlloc(&freed, 700, 0) != 0)
    return 1;
  if (cudaHostRegister(buffer.data(), 10, 0) != 0 || cudaHostRegister(&buffer[32], 20, 0) != 0) return 1;
  return cudaFreeHost(freed) | cudaHostUnregister(&buffer[32]);
}

int leak() {
  constexpr std::size_t size = 1 << 20;
  for (std::size_t total = size; total < 200 * size; total += size) {
    void* kept = nullptr;
    if (cudaMalloc(&kept, size) != 0) return 1;
    c10::reportMemoryUsageToProfiler(kept, size, total, total, first_gpu);  // the leak
    usleep(5000);
    memslope_step();
  }
  return 0;
}

int leak_outside_libtorch() {
  const int status = use_cache();
  for (int step = 0; step < 200; ++step) {
    void* kept = nullptr;
    if (cudaMalloc(&kept, 1 << 20) != 0) return 1;  // another library's leak
    usleep(5000);
    memslope_step();
  }
  return status;
}

// As the allocator for that type of device reports it.
int report_steps(std::int8_t type, int devices, std::size_t gain) {
  for (std::size_t step = 1; step < 200; ++step) {
    for (int index = 0; index < devices; ++index)
      c10::reportMemoryUsageToProfiler(nullptr, 0, step * gain, step * gain,
                                       {type, static_cast<std::int8_t>(index)});
    usleep(5000);
    memslope_step();
  }
  return 0;
}

}  // namespace

extern "C" int use_cuda(const char* name) {
  const std::string_view task = name;
  if (task == "rocm" || task == "xpu") return report_steps(task == "rocm" ? 6 : 12, 1, 1 << 20);
  if (task == "too_many") return report_steps(1, 17, 0);
  std::array<char, 1024> properties{};
  for (const int device : {0, 1}) cudaGetDeviceProperties(properties.data(), device);
  if (task == "look") return 0;
  if (task == "leak") return leak();
  if (task == "other_leak") return leak_outside_libtorch();
  if (task == "pin") return pin();
  if (task == "report") {
    memslope_device(7, 8);
    memslope_pinned(9);
  }
  int status = 0;
  for (const auto use : {use_cache, use_pool, use_runtime, pin}) status |= use();
  if (task == "ninth") c10::reportMemoryUsageToProfiler(properties.data(), 1, 1, 1, {1, 8});
  if (task == "fork" && fork() == 0) {
    c10::reportMemoryUsageToProfiler(properties.data(), -50, 50, 2000, first_gpu);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    _exit(0);
  }
  wait(nullptr);
  return status;
}
