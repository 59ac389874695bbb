#include "workload/device.h"

#include <ATen/Context.h>
#include <memslope/step.h>
#include <torch/version.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "workload/driver.h"

#if TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= 10
#include <ATen/DeviceAccelerator.h>
#include <ATen/core/CachingHostAllocator.h>
#define MEMSLOPE_HAS_DEVICE_COUNTERS
#endif

namespace memslope {

std::string why_no_cuda() {
  if (!at::Context::hasCUDART())
    return "this libtorch is CPU-only; use a CUDA build of PyTorch, or in a clone MEMSLOPE_ENV=cuda";
  if (!at::hasCUDA()) return why_no_gpu(at::Context::versionCUDART());
#ifdef MEMSLOPE_HAS_DEVICE_COUNTERS
  return "";
#else
  return "device counters need libtorch 2.10 or later; use a newer PyTorch, or in a clone MEMSLOPE_ENV=cuda";
#endif
}

#ifdef MEMSLOPE_HAS_DEVICE_COUNTERS

namespace {

bool autograd_is_busy() {
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string id;
    std::string name;
    char state = 0;
    std::ifstream(thread.path() / "stat") >> id >> name >> state;
    if (name.starts_with("(pt_autograd") && state != 'S') return true;
  }
  return false;
}

}  // namespace

void report_device_memory() {
  // A backward pass returns before autograd's device thread has let go of its last task, and so of tensors.
  while (autograd_is_busy()) std::this_thread::sleep_for(std::chrono::microseconds(50));
  // The allocator throws if it is asked before CUDA is initialised.
  at::globalContext().lazyInitDevice(at::kCUDA);
  const auto device = at::accelerator::getDeviceIndex();
  at::accelerator::synchronizeDevice(device);
  const auto statistics = at::accelerator::getDeviceStats(device);
  constexpr auto all_pools = static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE);
  memslope_device(statistics.allocated_bytes[all_pools].current,
                  statistics.reserved_bytes[all_pools].current);
  // With the cache of freed blocks: before libtorch 2.13, the count of those in use never falls.
  memslope_pinned(at::getHostAllocator(at::kCUDA)->get_stats().allocated_bytes.current);
}

void empty_device_cache() { at::accelerator::emptyCache(); }

void empty_pinned_cache() {
  // A freed block is not given back while a stream may still use it.
  at::accelerator::synchronizeDevice(at::accelerator::getDeviceIndex());
  at::getHostAllocator(at::kCUDA)->empty_cache();
}

std::size_t free_device_memory() {
  at::globalContext().lazyInitDevice(at::kCUDA);
  return at::accelerator::getMemoryInfo(at::accelerator::getDeviceIndex()).first;
}

#else

void report_device_memory() { throw std::runtime_error(why_no_cuda()); }
void empty_device_cache() { throw std::runtime_error(why_no_cuda()); }
void empty_pinned_cache() { throw std::runtime_error(why_no_cuda()); }
std::size_t free_device_memory() { throw std::runtime_error(why_no_cuda()); }

#endif

}  // namespace memslope
