// The stub is the code that a thread of the target runs to load the probe. The thread puts itself back as it
// was, so nothing depends on memslope staying alive.
#pragma once

#include <pthread.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <span>

namespace memslope::attach {

// The target's own functions. Python's are null in any other program.
struct Functions {
  long (*syscall)(long, ...);
  int* (*errno_location)();
  void* (*dlopen)(const char*, int);
  void* (*dlsym)(void*, const char*);
  const char* (*dlerror)();
  int (*pthread_create)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  int (*pthread_join)(pthread_t, void**);
  int (*pthread_detach)(pthread_t);
  int (*is_python_running)();
  int (*take_gil)();
  void (*release_gil)(int);
};

enum File { probe_file, state_file, unwinder_file, census_file, results_file, file_count };

// A control message that passes the files.
struct Rights {
  std::size_t length = CMSG_LEN(file_count * sizeof(int));
  int level = SOL_SOCKET;
  int type = SCM_RIGHTS;
  std::array<int, file_count> files = {-1, -1, -1, -1, -1};
};

// What loading needs. The stub has no data of its own, so its texts are here too.
struct Load {
  Functions call;
  std::array<char, 32> soname;
  std::array<char, 32> path;  // The stub appends the probe's descriptor.
  std::array<char, 16> attach_name;
  std::array<char, 16> answer_name;
  bool in_new_thread;
  bool takes_gil;

  // The stub fills in the rest.
  std::array<int, 2> sockets;  // It receives the files on the first, and answers there with a text.
  Rights rights;
  void (*answer)();
  bool needs_no_gil;  // Loading is over, or the probe itself keeps other threads from forking.
};

// It lies on the thread's stack, just below the red zone.
struct Frame {
  std::uint64_t all_signals;
  std::uint64_t old_signals;
  // The thread was in a system call, which it makes again unless a handler ran that would have interrupted
  // it.
  enum class Call : std::uint64_t { none, restarts, restarts_with_flag, restarts_without_handler } call;
  msghdr message;
  iovec part;
  Load load;
  // The stub pops these.
  std::uint64_t rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx, flags, rip;
};

inline constexpr std::size_t red_zone = 128;
inline constexpr std::size_t syscall_bytes = 2;

// The stub's code, which runs at any address. The thread starts at `entry` with rsp and rbx at its Frame.
struct Stub {
  std::span<const char> code;
  std::size_t entry;
};
Stub stub();

}  // namespace memslope::attach
