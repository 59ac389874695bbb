// The probe's own memory comes straight from the kernel, so that it is not counted as the program's.
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

namespace memslope::probe {

inline void* map_unseen(void* where, std::size_t size, int protection, int flags, int file, off_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(syscall(SYS_mmap, where, size, protection, flags, file, offset));
}

inline int unmap_unseen(void* start, std::size_t size) {
  return static_cast<int>(syscall(SYS_munmap, start, size));
}

class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = was_; }

 private:
  int was_ = errno;
};

// Returns whether `is_done` came true in that many naps of 0.1 ms.
bool nap_until(int naps, auto is_done) {
  constexpr timespec nap{0, 100'000};
  for (; !is_done(); syscall(SYS_nanosleep, &nap, nullptr)) {
    if (naps-- == 0) return false;
  }
  return true;
}

// Null if there are none to be had.
inline void* zeroed_pages(std::size_t size, int flags = 0, void* where = nullptr) {
  const KeptErrno kept;
  void* const start =
      map_unseen(where, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return start != MAP_FAILED ? start : nullptr;
}

}  // namespace memslope::probe
