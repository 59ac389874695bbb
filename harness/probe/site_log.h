// How a probe tells its supervisor where sampled blocks were allocated. A site is one stack and one kind of
// memory.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace memslope::probe {

enum class Memory : std::uint8_t { heap, tensors, mapped, shared, device, pinned, device_other, objects };
inline constexpr std::size_t kinds_of_memory = 8;

constexpr bool is_on_device(Memory memory) {
  return memory == Memory::device || memory == Memory::device_other;
}

// A block of this size is always sampled. On a GPU it must also be a 32nd of the most that the GPU has held.
inline constexpr std::size_t large_sample = std::size_t{16} << 20U;

// Followed by `bytes` of frames, innermost first.
struct SiteHeader {
  std::uint32_t bytes;
  std::uint16_t memory;
  std::uint16_t gpu;  // its place in ProcessState::gpus, if the memory is a device's
};

struct TextHeader {
  std::uint16_t bytes;
  std::uint16_t width;  // of each of Python's code points; zero for plain bytes
};

// Followed by the two texts. A native frame has its library's name, and no function.
struct FrameHeader {
  std::uint64_t position;  // a line, or an address within the library
  TextHeader file;
  TextHeader function;
};

// A large block of private memory, of which the supervisor asks how much is resident.
struct LargeSample {
  std::atomic<std::uintptr_t> address;  // zero while the entry is free
  std::uint64_t bytes;
  std::uint32_t site;
};

struct SiteLog {
  static constexpr std::size_t most_sites = 32768;

  std::atomic<std::int64_t> began;  // tells one program from the next in the same process
  std::atomic<std::uint64_t> written;
  std::atomic<std::uint64_t> read;
  std::array<char, 131072> new_sites;                            // a ring; their order numbers them
  std::array<std::atomic<std::int64_t>, most_sites> live_bytes;  // estimated from the samples
  std::array<std::atomic<float>, most_sites> block_bytes;        // of each site's latest sample
  std::array<std::atomic<float>, most_sites> bytes_at_peak;      // of the site's GPU
  std::array<LargeSample, 160> large_samples;
};

}  // namespace memslope::probe
