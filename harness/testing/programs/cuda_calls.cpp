// Calls the stand-in for CUDA directly, for ci/tests/stand_in.sh.
#include <iostream>

#include "workload/driver.h"

extern "C" {
int cudaGraphLaunch();
int cudaMalloc(char** start, std::size_t size);
int cudaFree(char* start);
int cudaHostAlloc(char** start, std::size_t size, unsigned flags);
int cudaMemcpyAsync(char* to, const char* from, std::size_t size);
int cudaPointerGetAttributes(int* type, const char* address);
}

namespace {

void use_memory() {
  constexpr std::size_t size = std::size_t{50} << 30U;
  char* device = nullptr;
  char* refused = nullptr;
  std::cout << "50 GiB twice: " << cudaMalloc(&device, size) << ' ' << cudaMalloc(&refused, size);
  cudaFree(device);
  std::cout << "; after a free: " << cudaMalloc(&device, size);

  char* pinned = nullptr;
  cudaHostAlloc(&pinned, 2, 0);
  pinned[1] = 7;
  cudaMemcpyAsync(device, pinned, 2);
  cudaMemcpyAsync(pinned, device, 2);
  int type = 0;
  cudaPointerGetAttributes(&type, pinned + 1);
  std::cout << "; read back: " << int{pinned[1]} << "; pinned: " << type << "; " << memslope::gpu_name()
            << '\n';
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string_view task = words[1];
  if (task == "unwritten") cudaGraphLaunch();
  if (task == "memory") use_memory();
  if (task == "why") std::cout << memslope::why_no_gpu(13000) << '\n';
}
