#include "census/confinement.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstddef>
#include <fstream>
#include <sstream>
#include <vector>

#include "probe/unseen.h"

namespace memslope::census {
namespace {

#ifdef __x86_64__
constexpr unsigned architecture = AUDIT_ARCH_X86_64;
#else
constexpr unsigned architecture = AUDIT_ARCH_AARCH64;
#endif

constexpr unsigned longest_life_seconds = 120;  // should the supervisor not be able to end it

// Each becomes private pages of zeros that cannot be written. Merely making it read-only could be undone by
// mprotect, which malloc needs.
bool replace_shared_mappings() {
  std::stringstream maps;
  if (!(maps << std::ifstream("/proc/self/maps").rdbuf())) return false;
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const std::uintptr_t begin = std::strtoull(line.c_str(), &rest, 16);
    const std::uintptr_t end = std::strtoull(rest + 1, &rest, 16);
    const bool is_shared = std::string_view(rest).substr(4).starts_with('s');  // as in " rw-s"
    void* const start = reinterpret_cast<void*>(begin);  // NOLINT(performance-no-int-to-ptr)
    constexpr int in_its_place = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    if (is_shared && probe::map_unseen(start, end - begin, PROT_READ, in_its_place, -1, 0) == MAP_FAILED)
      return false;
  }
  return true;
}

bool install_filter(int result) {
  std::vector<sock_filter> filter;
  const auto load = [&](unsigned offset) { filter.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)); };
  const auto give = [&](unsigned verdict) { filter.push_back(BPF_STMT(BPF_RET | BPF_K, verdict)); };
  const auto unless = [&](unsigned value, unsigned char skipped) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skipped));
  };
  const auto allow_only_with = [&](unsigned call, unsigned argument, unsigned value, unsigned otherwise) {
    unless(call, 4);
    load(offsetof(seccomp_data, args) + argument * sizeof(std::uint64_t));
    unless(value, 1);
    give(SECCOMP_RET_ALLOW);
    give(otherwise);
  };
  constexpr unsigned refused = SECCOMP_RET_ERRNO | EPERM;

  load(offsetof(seccomp_data, arch));
  filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, architecture, 1, 0));
  give(refused);
  load(offsetof(seccomp_data, nr));
  for (const unsigned call :
       {SYS_brk, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munmap, SYS_clock_gettime, SYS_getpid, SYS_gettid,
        SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_exit, SYS_exit_group}) {
    unless(call, 1);
    give(SECCOMP_RET_ALLOW);
  }
  allow_only_with(SYS_write, 0, result, refused);
  // A wait would be for a thread that did not come along, so it ends the copy at once.
  allow_only_with(SYS_futex, 1, FUTEX_WAKE_PRIVATE, SECCOMP_RET_TRAP);
  give(refused);

  alarm(longest_life_seconds);
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) == 0;
}

}  // namespace

bool confine(int result) {
  // A crash would start the system's handler of core dumps, and give it the program's memory.
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS})
    std::signal(signal, [](int) { _exit(1); });
  return replace_shared_mappings() && install_filter(result);
}

}  // namespace memslope::census
