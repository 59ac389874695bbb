#include "screen/fork_server.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "collect/probe_figures.h"
#include "collect/sampling_share.h"
#include "collect/schedule.h"
#include "os/signals.h"

namespace memslope {
namespace {

constexpr double longest_import_seconds = 600;
constexpr double longest_wait_seconds = 0.02;

// So that it can clean up.
void give_time_to_end(pid_t process) {
  constexpr double grace_seconds = 5;
  for (const double deadline = now() + grace_seconds; now() < deadline && has_memory(living_folder(process));)
    usleep(5000);
}

Ending ending_of(std::int64_t exit_code) {
  return {exit_code < 0 ? Ending::Kind::signalled : Ending::Kind::exited,
          static_cast<int>(std::abs(exit_code))};
}

}  // namespace

ForkServer::ForkServer(const Plan& plan) : plan_(plan) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot create a socket");
  socket_ = Descriptor(ends[0]);
  shared_.gate().supervise();
  shared_.gate().release(UINT64_MAX);
  shared_.sampling().share_of_time = idle_sampling_share;
  shared_.sampling().takes_censuses = true;  // so that Python's small objects can be sampled
  server_ = launcher_.start(make_expendable, Descriptor(ends[1]).get(), output_.command_end());
  output_.start();
  try {
    wait_for("ready", longest_import_seconds);
  } catch (const std::exception&) {
    stop();
    throw;
  }
}

ForkServer::~ForkServer() { stop(); }

void ForkServer::stop() {
  if (child_ != 0) kill(-child_, SIGKILL);
  shutdown(socket_.get(), SHUT_WR);
  give_time_to_end(server_);
  kill(-server_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(server_, nullptr, 0));
}

bool ForkServer::fork(bool samples_stacks) {
  end_child();
  shared_.sampling().share_of_time = 0;
  site_reader_ = samples_stacks ? std::optional(SiteReader()) : std::nullopt;
  send({{"fork", true}});
  child_ = wait_for("process", longest_import_seconds).at("process").to_number<pid_t>();
  // Only now, since some libraries end their threads before a fork.
  return read_activity(proc_folder(server_)).threads <= 1 && is_child_alone();
}

// The server adopts orphans, so a daemon counts too.
bool ForkServer::is_child_alone() const {
  return std::ranges::none_of(descendants_of(server_), [&](pid_t process) {
    return process != child_ && has_memory(living_folder(process));
  });
}

void ForkServer::end_child() {
  if (child_ == 0) return;
  for (const pid_t process : descendants_of(child_)) kill(process, SIGKILL);
  kill(std::exchange(child_, 0), SIGKILL);
  wait_for("ended", longest_import_seconds);
}

Screening ForkServer::run(const JsonObject& task) {
  using enum Ending::Kind;
  probe::StepGate& gate = shared_.gate();
  const std::uint64_t first = gate.marks();
  const std::uint64_t files_before = shared_.created_files().count;
  gate.release(first);
  send(task);
  Screening screening;
  for (double last_step = now(); screening.ending.kind == running;) {
    // The pause is short at first, since the reply comes soon after the last step.
    const double waited = now() - last_step;
    const double pause = site_reader_ ? 0 : waited / 4;
    read_sites({}, screening);  // The probe drops a stack that it has no room for.
    if (const auto step = StopSignals::received()
                              ? std::nullopt
                              : gate.wait_for_step(std::clamp(pause, 0.0002, longest_wait_seconds))) {
      read(static_cast<double>(*step - first), screening);
      if (site_reader_) shared_.sampling().share_of_time = 1;  // Its warm-up would use up the sites.
      gate.release(first + next_reading(*step - first, 0));
      last_step = now();
    } else if (const auto message = receive(0)) {
      if (message->contains("reply")) {
        screening.reply = message->at("reply").as_object();
        screening.is_whole &= shared_.created_files().count == files_before;
        return screening;
      }
      screening.ending = ending_of(message->at("ended").as_int64());
      kill(-std::exchange(child_, 0), SIGKILL);
    } else if (StopSignals::received()) {
      screening.ending = {interrupted};
      gate.release(UINT64_MAX);
      kill(-child_, SIGINT);
      give_time_to_end(child_);
    } else if (waited > plan_.timeout) {
      screening.ending = {.kind = timed_out, .limit = plan_.timeout};
    } else if (waited > longest_wait_seconds &&
               read_activity(proc_folder(child_)).resident_bytes > plan_.max_memory) {
      screening.ending = {.kind = out_of_memory, .limit = plan_.max_memory};
    }
  }
  end_child();
  return screening;
}

// Walks no pages, which would take longer than most steps do.
void ForkServer::read(double step, Screening& screening) {
  const Path folder = proc_folder(child_);
  probe::ProcessState* const state = shared_.state_of(child_);
  const auto kernel = read_kernel_figures(folder, false);
  if (state == nullptr || !kernel || shared_.gate().owner() != child_) {
    screening.is_whole = false;
    return;
  }
  std::vector<ProcessReading> tree = {{child_}};
  ProbeFigures& figures = tree.front().probe.emplace();
  take_counters(figures, state->counters(), *state);
  screening.is_whole &= figures.heap && !figures.lost_devices && is_child_alone();

  Amounts layers = counted_layers_of(tree);
  // A fork counts from zero, and is below that once it has freed what it inherited.
  layers[Layer::tensors] = figures.tensors.value_or(0);
  layers[Layer::heap] = figures.heap.value_or(0);
  layers[Layer::malloc] = layers[Layer::tensors] + layers[Layer::heap];
  layers.erase(Layer::native_heap);
  const Activity activity = read_activity(folder);
  layers[Layer::threads] = activity.threads;
  layers[Layer::descriptors] = activity.descriptors;
  layers[Layer::rss] = kernel->rss - kernel->rss_file.value_or(0);
  for (const probe::Range range : mappings_in(*state))
    layers[Layer::mapped] += static_cast<double>(range.size());
  add(screening.by_step, step, layers);
  read_sites({step + 1, step}, screening);
}

// Only a later moment adds a floor.
void ForkServer::read_sites(Moment moment, Screening& screening) {
  probe::ProcessState* const state =
      site_reader_ && shared_.has_whole_states() ? shared_.state_of(child_) : nullptr;
  if (state == nullptr) return;
  site_reader_->read_stacks(state->sites, screening.sites, screening.frames);
  add_floor(state->sites, moment, screening.sites);
}

void ForkServer::send(const JsonObject& message) const {
  const std::string line = compact_text(message) + "\n";
  ::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL);  // The next receive() tells of a failure.
}

// Skips what Python has printed before the server took the socket.
std::optional<JsonObject> ForkServer::receive(double seconds) {
  while (true) {
    if (const std::size_t end = unread_.find('\n'); end != std::string::npos) {
      const std::string line = unread_.substr(0, end);
      unread_.erase(0, end + 1);
      if (line.starts_with("{\"")) return parse_json(line, "a message").as_object();
      continue;
    }
    pollfd readable{socket_.get(), POLLIN, 0};
    if (poll(&readable, 1, static_cast<int>(seconds * 1000)) <= 0) return std::nullopt;
    std::array<char, 16384> bytes{};
    const auto size = ::read(socket_.get(), bytes.data(), bytes.size());
    if (size <= 0) throw std::runtime_error(plan_.command.front() + " has ended:\n" + output_.finish());
    unread_.append(bytes.data(), static_cast<std::size_t>(size));
  }
}

JsonObject ForkServer::wait_for(const char* key, double seconds) {
  for (const double deadline = now() + seconds; now() < deadline && !StopSignals::received();) {
    if (const auto message = receive(longest_wait_seconds); message && message->contains(key))
      return *message;
  }
  throw std::runtime_error(plan_.command.front() + " does not answer:\n" + output_.finish());
}

}  // namespace memslope
