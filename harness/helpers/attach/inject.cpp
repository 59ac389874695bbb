#include "helpers/attach/inject.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <cstring>

#include "helpers/attach/thread_choice.h"
#include "os/procfs.h"
#include "probe/shared_state.h"

namespace memslope::attach {
namespace {

// What the kernel leaves in rax of a call that it will make again. Programs never see these.
enum Restart : long { with_flag = -512, always = -513, without_handler = -514, by_restart_block = -516 };

class Tracee {
 public:
  enum class Stop { interrupted, system_call, other };

  explicit Tracee(pid_t thread) : thread_(thread) {}
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;
  ~Tracee() { request(PTRACE_DETACH, signal_); }

  bool seize() { return request(PTRACE_SEIZE, PTRACE_O_TRACESYSGOOD); }
  Stop interrupt() { return request(PTRACE_INTERRUPT, 0) ? wait() : Stop::other; }
  Stop run_to_system_call() { return request(PTRACE_SYSCALL, 0) ? wait() : Stop::other; }

  [[nodiscard]] user_regs_struct registers() const {
    user_regs_struct registers{};
    request(PTRACE_GETREGS, reinterpret_cast<long>(&registers));
    return registers;
  }
  bool set(const user_regs_struct& registers) const {
    return request(PTRACE_SETREGS, reinterpret_cast<long>(&registers));
  }

 private:
  bool request(long what, long data) const { return syscall(SYS_ptrace, what, thread_, 0L, data) == 0; }

  // With WNOWAIT a signal stays the thread's, so that the kernel delivers it if we are killed.
  Stop wait() {
    constexpr int event_stop = 128;
    siginfo_t stop{};
    if (waitid(P_PID, static_cast<id_t>(thread_), &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL) != 0 ||
        stop.si_code != CLD_TRAPPED)
      return Stop::other;
    if (stop.si_status == (SIGTRAP | 0x80)) return Stop::system_call;
    if (stop.si_status == (event_stop << 8 | SIGTRAP)) return Stop::interrupted;
    if (stop.si_status < NSIG) signal_ = stop.si_status;
    return Stop::other;
  }

  pid_t thread_;
  int signal_ = 0;
};

SystemCall call_in(const user_regs_struct& registers) {
  return {static_cast<long>(registers.orig_rax),
          {registers.rdi, registers.rsi, registers.rdx, registers.r10, registers.r8, registers.r9}};
}

Frame::Call restart_in(const user_regs_struct& registers) {
  if (call_in(registers).number < 0) return Frame::Call::none;
  switch (static_cast<long>(registers.rax)) {
    case always:
      return Frame::Call::restarts;
    case with_flag:
      return Frame::Call::restarts_with_flag;
    case without_handler:
    case by_restart_block:
      return Frame::Call::restarts_without_handler;
    default:
      return Frame::Call::none;
  }
}

// Any stop makes epoll_wait and a few others fail. Here they start again instead, unless a handler runs.
void undo_failure(const Tracee& tracee, user_regs_struct& registers) {
  const long number = call_in(registers).number;
  if (static_cast<long>(registers.rax) != -EINTR || number < 0 || number == SYS_close) return;
  registers.rax = without_handler;
  tracee.set(registers);
}

bool is_at_safe_point(const Target& target, const user_regs_struct& registers, std::string_view status) {
  const bool is_waiting = restart_in(registers) != Frame::Call::none;
  const bool is_safe_here = is_waiting ? kind_of_wait(call_in(registers), target.process()) != Wait::unsafe &&
                                             !target.is_in_allocator(registers.rip)
                                       : !target.may_hold_locks(registers.rip);
  return is_safe_here && !may_handle_signal(status) && !target.is_loader_busy() &&
         target.is_roomy_stack(registers.rsp, registers.fs_base);
}

// A process with one thread loads the probe in that thread: Python would warn of a second one when it forks.
Frame frame_for(const user_regs_struct& now, std::uintptr_t place, const Functions& functions,
                bool has_threads) {
  const auto remote = [=](std::size_t offset) {
    return reinterpret_cast<void*>(place + offset);  // NOLINT(performance-no-int-to-ptr)
  };
  const Frame::Call call = restart_in(now);
  constexpr std::uint64_t glibcs_signals = 3ULL << 31U;  // setuid() waits until every thread has handled one
  Frame frame{.all_signals = ~glibcs_signals,
              .call = call,
              .message = {.msg_iov = static_cast<iovec*>(remote(offsetof(Frame, part))),
                          .msg_iovlen = 1,
                          .msg_control = remote(offsetof(Frame, load.rights)),
                          .msg_controllen = sizeof(Rights)},
              .part = {remote(offsetof(Frame, load.needs_no_gil)), 1},
              .load = {functions,
                       {"libmemslope-probe.so"},
                       {},
                       {"memslope_enter"},
                       {"memslope_answer"},
                       has_threads,
                       functions.take_gil != nullptr && (has_threads || call != Frame::Call::none)},
              .rax = now.rax,
              .rcx = now.rcx,
              .rdx = now.rdx,
              .rsi = now.rsi,
              .rdi = now.rdi,
              .r8 = now.r8,
              .r9 = now.r9,
              .r10 = now.r10,
              .r11 = now.r11,
              .rbx = now.rbx,
              .flags = now.eflags,
              .rip = now.rip};
  std::string_view(probe::late_probe_folder).copy(frame.load.path.data(), frame.load.path.size());
  if (call != Frame::Call::none) {
    frame.rax = static_cast<long>(now.rax) == by_restart_block ? SYS_restart_syscall : now.orig_rax;
    frame.rip -= syscall_bytes;
  }
  return frame;
}

// Descriptors reach a process in any namespace and of any user, as names do not.
void send_files(const Descriptor& socket, const Files& files) {
  Rights rights;
  std::ranges::transform(files, rights.files.begin(), &Descriptor::get);
  char zero = 0;
  iovec part{&zero, 1};
  const msghdr message{
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof(rights)};
  sendmsg(socket.get(), &message, MSG_NOSIGNAL);
}

}  // namespace

Descriptor inject(const Target& target, pid_t thread, const Functions& functions, const Files& files) {
  const std::uintptr_t code = target.room_for_code(stub().code.size());
  Tracee tracee(thread);
  if (!tracee.seize()) {
    if (errno == EPERM && has_memory(proc_folder(thread))) refuse_for_permission(thread);
    return Descriptor();
  }
  const Tracee::Stop stop = tracee.interrupt();
  user_regs_struct before = tracee.registers();
  undo_failure(tracee, before);
  const std::string status = try_read(proc_folder(thread) / "status").value_or("");
  if (stop != Tracee::Stop::interrupted || !is_at_safe_point(target, before, status)) return Descriptor();

  const std::uintptr_t place = before.rsp - red_zone - sizeof(Frame);
  const Frame frame = frame_for(before, place, functions, number_in(status, "Threads") > 1);
  if (!target.write(code, stub().code)) throw Refusal("The kernel does not let memslope write to its code.");
  if (!target.write(place, {reinterpret_cast<const char*>(&frame), sizeof(frame)})) return Descriptor();
  user_regs_struct started = before;
  started.rip = code + stub().entry;
  started.rsp = started.rbx = place;
  started.orig_rax = -1;
  tracee.set(started);

  // A signal that comes before the stub has blocked them finds the thread as it was.
  if (tracee.run_to_system_call() != Tracee::Stop::system_call) {
    tracee.set(before);
    return Descriptor();
  }
  while (tracee.run_to_system_call() == Tracee::Stop::system_call) {
    const long number = call_in(tracee.registers()).number;
    if (number == SYS_rt_sigpending) throw Refusal("It could not make a pair of sockets.", true);
    if (number != SYS_recvmsg) continue;
    Descriptor socket = borrow_descriptor(target.process(), target.at<Frame>(place).load.sockets[1]);
    if (socket) send_files(socket, files);
    return socket;
  }
  return Descriptor();
}

}  // namespace memslope::attach
