#include "launch/launch.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "os/signals.h"
#include "probe/shared_state.h"

namespace memslope {
namespace {

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Looks for a program in the folders of `path`, because the dynamic loader does not search PATH.
std::string on_path(const std::string& program, const std::string& path) {
  if (has(program, '/')) return program;
  for (const auto folder : split(path, ':')) {
    if (access((Path(folder) / program).c_str(), X_OK) == 0) return Path(folder) / program;
  }
  return program;
}

}  // namespace

void make_expendable() {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  write_all(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "1000");
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
}

void restore_child_signal() {
  if (take_child_signals()) std::signal(SIGCHLD, SIG_IGN);
}

void Launcher::add_preloads(const Plan& plan, Facts& variables) {
  const Path probe_library = installation() / "lib/memslope/libmemslope-probe.so";
  if (!exists(probe_library)) throw std::runtime_error("the probe is missing: " + probe_library.string());
  Strings preload = {preloadable(probe_library)};
  for (const Path& library : {plan.allocator.library, plan.cuda_stand_in}) {
    if (!library.empty()) preload.push_back(preloadable(library));
  }
  if (const auto own = lookup(variables, "LD_PRELOAD"); !own.empty()) preload.push_back(own);
  variables["LD_PRELOAD"] = join(preload, ":");
}

Launcher::Launcher(const Plan& plan, const Path& shared) : command_(plan.command), folder_(plan.folder) {
  Facts variables = plan.variables;
  if (!shared.empty()) {
    add_preloads(plan, variables);
    variables[probe::shared_state_variable] = shared;
  }
  for (const auto& [name, value] : variables) variables_.push_back(join({name, value}, "="));

  if (const Path& glibc = plan.allocator.glibc_folder; !glibc.empty()) {
    Strings libraries = {glibc};
    if (const auto own = lookup(variables, "LD_LIBRARY_PATH"); !own.empty()) libraries.push_back(own);
    command_.front() = on_path(command_.front(), lookup(variables, "PATH"));
    command_.insert(command_.begin(),
                    {glibc / "ld-linux-x86-64.so.2", "--library-path", join(libraries, ":")});
  }
}

// Returns a path to the library without spaces or colons, on which LD_PRELOAD splits. Where it can, it names
// the folder by a descriptor rather than the file, which keeps $ORIGIN working.
std::string Launcher::preloadable(const Path& library) {
  if (library.string().find_first_of(" :") == std::string::npos) return library;
  const bool plain_name = library.filename().string().find_first_of(" :") == std::string::npos;
  const Path opened = plain_name ? library.parent_path() : library;
  const Descriptor& file = folders_.emplace_back(open(opened.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw_errno("cannot open " + opened.string());
  return plain_name ? file.path() / library.filename() : file.path();
}

pid_t Launcher::start(void (*prepare)(), int output, int errors) {
  const auto arguments = pointers_to(command_);
  const auto environment = pointers_to(variables_);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot create a pipe");
  const Descriptor failure(ends[0]);
  Descriptor failure_report(ends[1]);

  const pid_t child = fork();
  if (child < 0) throw_errno("cannot start a process");
  if (child == 0) {
    prepare();
    if (output >= 0) dup2(output, STDOUT_FILENO);
    if (errors >= 0) dup2(errors, STDERR_FILENO);
    if (folder_.empty() || chdir(folder_.c_str()) == 0)
      execvpe(arguments.front(), arguments.data(), environment.data());
    const int cause = errno;
    write_all(failure_report.get(), {reinterpret_cast<const char*>(&cause), sizeof(cause)});
    _exit(127);
  }

  failure_report = Descriptor();
  int cause = 0;
  if (TEMP_FAILURE_RETRY(read(failure.get(), &cause, sizeof(cause))) <= 0) return child;
  waitpid(child, nullptr, 0);
  throw StartError(cause, std::generic_category());
}

}  // namespace memslope
