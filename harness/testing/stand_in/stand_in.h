// A CUDA runtime that computes nothing, preloaded so that the real libtorch runs without a GPU.
// docs/cuda.md says what it can and cannot show.
//
// It declares CUDA's types itself, since a machine with PyTorch need not have CUDA's headers. It never calls
// malloc or mmap by name, or the probe would count it.
#pragma once

#include <cstddef>

#define STAND_IN_EXPORT extern "C" __attribute__((visibility("default")))

// For a call whose effect nothing on the host can see. C's calling convention lets it ignore its arguments.
#define STAND_IN_SUCCEEDS(name) \
  STAND_IN_EXPORT Status name() { return success; }

namespace memslope::stand_in {

// The runtime, the driver and cuBLAS agree on `success`, and the first two on the rest.
enum Status : int { success = 0, invalid_value = 1, out_of_memory = 2, old_driver = 35, no_device = 100 };

std::size_t device_bytes();

// Answers through a pointer, as most of CUDA's calls do.
template <typename Value>
Status answer(Value* place, auto value) {
  if (place != nullptr) *place = static_cast<Value>(value);
  return success;
}

// For a stream, an event or a descriptor: no two are equal, and none points anywhere.
Status new_handle(std::size_t* handle);

[[noreturn]] void unimplemented(const char* name);

}  // namespace memslope::stand_in
