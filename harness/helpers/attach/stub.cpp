// All that is in the section below is copied into the target. It may refer to nothing outside of it: no
// library function, no constant in memory, and no text.
#include "helpers/attach/stub.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>
#include <cstddef>

#define MEMSLOPE_STUB [[gnu::section("memslope_stub"), gnu::flatten, gnu::noinline]]

// NOLINTBEGIN(bugprone-reserved-identifier,modernize-avoid-c-arrays): the linker defines the first two
extern "C" const char __start_memslope_stub[], __stop_memslope_stub[], memslope_stub_entry[];

namespace memslope::attach {
namespace {

// An empty text means success.
MEMSLOPE_STUB void finish(Load& load, const char* text, int files_to_close) {
  long length = 0;
  while (text != nullptr && text[length] != '\0') ++length;
  load.call.syscall(SYS_sendto, load.sockets[0], length > 0 ? text : &load.path.back(), length + 1,
                    MSG_NOSIGNAL, 0L, 0L);
  load.call.syscall(SYS_close, load.sockets[0]);
  for (int file = 0; file < files_to_close; ++file) load.call.syscall(SYS_close, load.rights.files[file]);
}

MEMSLOPE_STUB void* load_probe(void* opaque) {
  Load& load = *static_cast<Load*>(opaque);
  void* probe = load.call.dlopen(load.soname.data(), RTLD_NOW | RTLD_NOLOAD);
  if (probe == nullptr) {
    char* end = load.path.data();
    while (*end != '\0') ++end;
    for (int rest = load.rights.files[probe_file]; rest >= 10; rest /= 10) ++end;
    for (int rest = load.rights.files[probe_file]; *end == '\0'; rest /= 10)
      *end-- = static_cast<char>('0' + rest % 10);
    probe = load.call.dlopen(load.path.data(), RTLD_NOW);
  }
  void* const attach = probe != nullptr ? load.call.dlsym(probe, load.attach_name.data()) : nullptr;
  if (attach == nullptr) {
    finish(load, load.call.dlerror(), file_count);
  } else {
    load.answer = reinterpret_cast<void (*)()>(load.call.dlsym(probe, load.answer_name.data()));
    const auto& files = load.rights.files;
    finish(load,
           reinterpret_cast<const char* (*)(int, int, int, int, bool*)>(attach)(
               files[state_file], files[unwinder_file], files[census_file], files[results_file],
               load.in_new_thread ? &load.needs_no_gil : nullptr),
           1);
  }
  __atomic_store_n(&load.needs_no_gil, true, __ATOMIC_RELEASE);
  return nullptr;
}

// A child that is forked in the midst of a dlopen inherits a broken loader, and Python forks only with the
// GIL. So one thread holds the GIL while a second loads. It lets go after two seconds, since the loader's
// lock may be held by a thread that wants the GIL.
MEMSLOPE_STUB void* load_with_gil(void* opaque) {
  Load& load = *static_cast<Load*>(opaque);
  const bool has_python = load.takes_gil && load.call.is_python_running() != 0;
  if (has_python && load.in_new_thread) {
    const int before = load.call.take_gil();
    pthread_t second = 0;
    if (load.call.pthread_create(&second, nullptr, load_probe, &load) != 0) {
      finish(load, nullptr, file_count);
      second = 0;
    }
    for (int naps = 0; second != 0 && naps < 2000 && !__atomic_load_n(&load.needs_no_gil, __ATOMIC_ACQUIRE);
         ++naps) {
      const timespec nap{0, 1'000'000};
      load.call.syscall(SYS_nanosleep, &nap, 0L);
    }
    load.call.release_gil(before);
    if (second != 0) load.call.pthread_join(second, nullptr);
  } else {
    load_probe(&load);
  }
  if (has_python && load.answer != nullptr && load.call.is_python_running() != 0) {
    const int before = load.call.take_gil();
    load.answer();
    load.call.release_gil(before);
  }
  if (load.in_new_thread) load.call.syscall(SYS_munmap, &load, sizeof(load));
  return nullptr;
}

// The thread that was borrowed only starts another, so it never waits for one of the program's.
MEMSLOPE_STUB void start_thread(Load& load) {
  const long page = load.call.syscall(SYS_mmap, 0L, sizeof(load), PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
  if (page != -1) {
    auto* const copy = reinterpret_cast<Load*>(page);  // NOLINT(performance-no-int-to-ptr)
    for (std::size_t index = 0; index < sizeof(load); ++index)
      reinterpret_cast<volatile char*>(copy)[index] = reinterpret_cast<const char*>(&load)[index];
    if (pthread_t thread = 0; load.call.pthread_create(&thread, nullptr, load_with_gil, copy) == 0) {
      load.call.pthread_detach(thread);
      return;
    }
    load.call.syscall(SYS_munmap, copy, sizeof(load));
  }
  finish(load, nullptr, file_count);
}

// Signals were blocked meanwhile. One that is about to be handled ends the call, as the kernel would have.
MEMSLOPE_STUB void settle_call(Frame& frame) {
  std::uint64_t pending = 0;
  frame.load.call.syscall(SYS_rt_sigpending, &pending, sizeof(pending));
  pending &= ~frame.old_signals;
  for (int signal = 1; pending != 0 && frame.call > Frame::Call::restarts; ++signal, pending >>= 1U) {
    std::array<std::uint64_t, 4>
        action;  // NOLINT(*-member-init): the kernel's handler, flags, restorer and mask
    if ((pending & 1U) == 0 || frame.load.call.syscall(SYS_rt_sigaction, signal, 0L, &action, 8L) != 0)
      continue;
    const bool has_handler = action[0] > 1;
    if (!has_handler || (frame.call == Frame::Call::restarts_with_flag && (action[1] & SA_RESTART) != 0))
      continue;
    frame.rax = -EINTR;
    frame.rip += syscall_bytes;
    return;
  }
}

}  // namespace

extern "C" MEMSLOPE_STUB [[gnu::used, gnu::visibility("hidden")]] void memslope_stub_main(Frame& frame) {
  Load& load = frame.load;
  int& error = *load.call.errno_location();
  const int error_before = error;
  if (load.call.syscall(SYS_socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
                        load.sockets.data()) == 0) {
    // The tracer sends the files as this call begins. If it has been killed, none come.
    load.call.syscall(SYS_recvmsg, load.sockets[0], &frame.message, MSG_CMSG_CLOEXEC);
    load.call.syscall(SYS_close, load.sockets[1]);
    if (load.rights.files[file_count - 1] < 0) {
      finish(load, nullptr, file_count);
    } else if (load.in_new_thread) {
      start_thread(load);
    } else {
      load_with_gil(&load);
    }
  }
  settle_call(frame);
  error = error_before;
}

// It blocks signals, saves the floating-point and vector registers, calls the function above, and undoes it
// all.
static_assert(offsetof(Frame, all_signals) == 0 && offsetof(Frame, old_signals) == 8);
[[gnu::used]] static void define_entry() {
  asm(R"(
  .pushsection memslope_stub, "ax", @progbits
  .globl memslope_stub_entry
  .hidden memslope_stub_entry
memslope_stub_entry:
  cld
  mov %[block], %%edi
  mov %%rbx, %%rsi
  lea 8(%%rbx), %%rdx
  mov $8, %%r10d
  mov %[mask_call], %%eax
  syscall
  sub $4096, %%rsp
  and $-64, %%rsp
  lea 512(%%rsp), %%rdi
  xor %%eax, %%eax
  mov $8, %%ecx
  rep stosq
  mov %[parts], %%eax
  xor %%edx, %%edx
  xsave64 (%%rsp)
  fninit
  movl $0x1f80, -4(%%rsp)
  ldmxcsr -4(%%rsp)
  mov %%rbx, %%rdi
  call memslope_stub_main
  mov %[parts], %%eax
  xor %%edx, %%edx
  xrstor64 (%%rsp)
  mov %[set], %%edi
  lea 8(%%rbx), %%rsi
  mov $8, %%r10d
  mov %[mask_call], %%eax
  syscall
  lea %c[saved](%%rbx), %%rsp
  pop %%rax; pop %%rcx; pop %%rdx; pop %%rsi; pop %%rdi
  pop %%r8; pop %%r9; pop %%r10; pop %%r11; pop %%rbx
  popfq
  ret %[red_zone]
  .popsection)"
      :
      : [block] "i"(SIG_BLOCK), [set] "i"(SIG_SETMASK), [mask_call] "i"(SYS_rt_sigprocmask),
        [parts] "i"(0x800ff),  // x87 up to AVX-512, and APX. Nothing that is called uses the others.
        [saved] "i"(offsetof(Frame, rax)), [red_zone] "i"(red_zone));
}

Stub stub() {
  return {{__start_memslope_stub, __stop_memslope_stub},
          static_cast<std::size_t>(memslope_stub_entry - __start_memslope_stub)};
}

}  // namespace memslope::attach
// NOLINTEND(bugprone-reserved-identifier,modernize-avoid-c-arrays)
