#include "launch/relayed_output.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "helpers/relay/descriptors.h"

namespace memslope {
namespace {

// Opens a pseudo-terminal, stores the command's end in `command_end`, and returns the relay's end.
Descriptor open_terminal(Descriptor& command_end, int destination) {
  Descriptor master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!master || unlockpt(master.get()) != 0) throw_errno("cannot create a pseudo-terminal for --step");
  command_end = Descriptor(open(ptsname(master.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios settings{};
  if (!command_end || tcgetattr(command_end.get(), &settings) != 0)
    throw_errno("cannot open the pseudo-terminal");
  cfmakeraw(&settings);  // In raw mode, bytes pass unchanged.
  tcsetattr(command_end.get(), TCSANOW, &settings);
  winsize size{.ws_row = 24, .ws_col = 80};
  ioctl(destination, TIOCGWINSZ, &size);
  ioctl(command_end.get(), TIOCSWINSZ, &size);
  return master;
}

pid_t spawn_relay(std::string pattern, const std::vector<std::pair<int, relay::Descriptors>>& files) {
  std::string program = installation() / "lib/memslope/memslope-relay";
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  std::vector<Descriptor> out_of_the_way;
  for (const auto& [file, number] : files) {
    out_of_the_way.emplace_back(fcntl(file, F_DUPFD_CLOEXEC, relay::descriptor_count));
    posix_spawn_file_actions_adddup2(&actions, out_of_the_way.back().get(), number);
  }
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  const std::array<char*, 3> arguments = {program.data(), pattern.data()};
  const std::array<char*, 1> no_variables = {};  // The user's preloads are meant only for their program.
  pid_t process = 0;
  errno = posix_spawn(&process, program.c_str(), &actions, nullptr, arguments.data(), no_variables.data());
  posix_spawn_file_actions_destroy(&actions);
  if (process == 0) throw_errno("cannot start " + program);
  return process;
}

std::string read_answer(const Descriptor& control) {
  std::string answer(1024, '\0');
  const auto size = TEMP_FAILURE_RETRY(read(control.get(), answer.data(), answer.size()));
  return answer.substr(0, static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
}

bool has_news(const Descriptor& file) {
  pollfd asked{.fd = file.get(), .events = POLLIN};
  return poll(&asked, 1, 0) > 0;
}

}  // namespace

RelayedOutput::RelayedOutput(const std::string& pattern, const SharedStateFile& shared_state)
    : outputs_(shared_state.outputs()),
      relays_ends_{open_terminal(output_, STDOUT_FILENO), open_terminal(errors_, STDERR_FILENO)} {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot create a socket");
  control_ = Descriptor(ends[0]);
  relay_ = spawn_relay(pattern, {{Descriptor(ends[1]).get(), relay::control},
                                 {Descriptor(open(shared_state.path().c_str(), O_RDWR | O_CLOEXEC)).get(),
                                  relay::shared_state},
                                 {relays_ends_[0].get(), relay::commands_output},
                                 {relays_ends_[1].get(), relay::commands_errors}});
  const std::string answer = read_answer(control_);
  if (answer == "\n") return;
  waitpid(relay_, nullptr, 0);
  if (answer.empty()) throw std::runtime_error("memslope-relay, which --step needs, did not start");
  throw InputError("--step '" + pattern + "' is not a regular expression: " + answer);
}

bool RelayedOutput::is_behind() const {
  return std::ranges::any_of(relays_ends_, has_news) || outputs_.being_counted > 0;
}

void RelayedOutput::tend(const std::vector<pid_t>& members) {
  if (outputs_.may_close) return;
  bool is_over = has_news(control_);  // This means that the relay has been killed.
  if (outputs_.has_no_reader[0]) is_over |= broken_pipe_.pass_on(output_, members);
  if (outputs_.has_no_reader[1]) is_over |= broken_pipe_.pass_on(errors_, members);
  if (is_over) let_go();
}

void RelayedOutput::let_go() {
  relays_ends_ = std::array<Descriptor, 2>{Descriptor(), Descriptor()};
  outputs_.may_close = true;
}

RelayedOutput::~RelayedOutput() {
  let_go();
  output_ = Descriptor();
  errors_ = Descriptor();
  shutdown(control_.get(), SHUT_WR);
  read_answer(control_);
  waitpid(relay_, nullptr, WNOHANG);
}

}  // namespace memslope
