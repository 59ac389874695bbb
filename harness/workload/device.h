// CUDA's counters, through headers that CPU builds have too.
#pragma once

#include <cstddef>
#include <string>

namespace memslope {

// Why CUDA cells cannot run with this libtorch on this machine; empty if they can.
std::string why_no_cuda();

// These need a GPU.
void report_device_memory();
void empty_device_cache();
void empty_pinned_cache();
std::size_t free_device_memory();

}  // namespace memslope
