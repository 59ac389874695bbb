#pragma once

#include <cstddef>
#include <cstdint>

namespace c10 {

struct Device {
  std::int8_t type;
  std::int8_t index;
};

void* alloc_cpu(std::size_t size);
void free_cpu(void* data);
void reportMemoryUsageToProfiler(void* block, std::int64_t change, std::size_t allocated,
                                 std::size_t reserved, Device device);
extern int reports_received;

}  // namespace c10
