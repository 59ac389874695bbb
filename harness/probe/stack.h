// The calling thread's stack, taken from inside malloc. One thread at a time may take one.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string_view>

#include "probe/state.h"
#include "probe/unseen.h"

#pragma GCC visibility push(hidden)
namespace memslope::probe {

constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  return (std::rotl(hash, 29) ^ word) * 0x9E3779B97F4A7C15;
}

struct Text {
  std::string_view bytes;
  std::uint16_t width = 0;
};

// Frames in the form of site_log.h.
class Stack {
 public:
  void clear() { size_ = 0; }

  // False if it is full.
  bool add(std::uint64_t position, Text file, Text function = {}) {
    if (size_ + sizeof(FrameHeader) + file.bytes.size() + function.bytes.size() > bytes_.size()) return false;
    const FrameHeader header{position, header_of(file), header_of(function)};
    for (const std::string_view part :
         {std::string_view(reinterpret_cast<const char*>(&header), sizeof(header)), file.bytes,
          function.bytes}) {
      std::copy(part.begin(), part.end(), bytes_.begin() + size_);
      size_ += part.size();
    }
    return true;
  }

  [[nodiscard]] std::span<const char> bytes() const { return std::span(bytes_).first(size_); }

  [[nodiscard]] std::uint64_t hash() const {
    std::uint64_t hash = size_;
    for (std::size_t at = 0; at < size_; at += sizeof(hash)) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes_[at], std::min(sizeof(word), size_ - at));
      hash = mixed(hash, word);
    }
    return hash;
  }

 private:
  static TextHeader header_of(Text text) {
    return {static_cast<std::uint16_t>(text.bytes.size()), text.width};
  }

  std::array<char, 24576> bytes_{};
  std::size_t size_ = 0;
};

// Reads that cannot fault, since neither unwind tables nor an interrupted interpreter can be trusted.
class CarefulReader {
 public:
  // Zero where there is nothing to read.
  template <typename Value = std::uintptr_t>
  Value at(std::uintptr_t address) {
    Value value{};
    if (can_read(address) && can_read(address + sizeof(value) - 1))
      std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof(value));  // NOLINT(*-no-int-to-ptr)
    return value;
  }

  // The kernel reads this call's mask before it rejects the first argument.
  bool can_read(std::uintptr_t address) {
    const std::uintptr_t page = address / page_bytes;
    std::uintptr_t& known = readable_[page % readable_.size()];
    if (page != known && syscall(SYS_rt_sigprocmask, -1, page * page_bytes, nullptr, 8) != 0 &&
        errno == EINVAL)
      known = page;
    return page != 0 && page == known;
  }

 private:
  static constexpr std::uintptr_t page_bytes = 4096;
  std::array<std::uintptr_t, 8> readable_{};
};

// native_stack.cpp
void load_unwinder(const char* elsewhere);  // or null, for the one beside the probe
void keep_unwinder_in_child(bool was_idle);
void add_native_frames(Stack& stack);  // as far as the innermost Python frame

// python_stack.cpp
void add_python_frames(Stack& stack);
std::uint64_t hash_of_python_position();  // zero if the thread runs no Python

}  // namespace memslope::probe
#pragma GCC visibility pop
