#include "suite/pool.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <list>

#include "mask/text.h"
#include "os/signals.h"
#include "record/allocators.h"
#include "record/json.h"

namespace memslope {
namespace {

class Worker {
 public:
  Worker(const CellRunner& runner, const Job& job)
      : job_(&job), result_(memfd_create("record", MFD_CLOEXEC)) {
    const pid_t parent = getpid();
    process_ = result_ ? fork() : -1;
    if (process_ < 0) throw_errno("cannot start a supervisor");
    if (process_ > 0) return;
    setpgid(0, 0);  // a signal to the caller's group must leave this process to clean up
    std::signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    try {
      _exit(getppid() == parent && write_all(result_.get(), to_json_text(runner.run(job))) ? 0 : 1);
    } catch (const std::exception&) {
      _exit(1);
    }
  }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  ~Worker() {
    if (process_ <= 0) return;
    kill(process_, SIGTERM);
    TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
  }

  [[nodiscard]] const Job& job() const { return *job_; }

  std::optional<Record> result(const CellRunner& runner) {
    int status = 0;
    if (waitpid(process_, &status, WNOHANG) != process_) return std::nullopt;
    process_ = 0;
    if (status != 0) return runner.give_up(*job_, {Obstacle::Kind::supervisor_died});
    return parse_record(try_read(result_.path()).value_or(""), job_->id());
  }

 private:
  const Job* job_;
  Descriptor result_;
  pid_t process_ = 0;
};

}  // namespace

void require_same(const Facts& before, const Facts& current) {
  Facts all = before;
  all.insert(current.begin(), current.end());
  for (const auto& [name, value] : all) {
    if (lookup(before, name) == lookup(current, name)) continue;
    throw InputError(fmt::format("cannot resume: the environment has changed: {} was '{}' and is '{}'", name,
                                 lookup(before, name), lookup(current, name)));
  }
}

bool run_jobs(const CellRunner& runner, const std::vector<Job>& jobs, int at_once,
              const JobHandler& finished) {
  const StopSignals signals;
  std::list<Worker> workers;
  for (auto next = jobs.begin(); next != jobs.end() || !workers.empty();) {
    if (StopSignals::received()) return false;
    if (next != jobs.end() && runner.reason_to_skip(*next)) {
      finished(*next, runner.run(*next));
      ++next;
    } else if (next != jobs.end() && std::ssize(workers) < at_once) {
      workers.emplace_back(runner, *next++);
    } else {
      usleep(10'000);
      workers.remove_if([&](Worker& worker) {
        const auto record = worker.result(runner);
        if (record && !StopSignals::received()) finished(worker.job(), *record);
        return record.has_value();
      });
    }
  }
  return !StopSignals::received();
}

Record resume(const Record& earlier, const CellRunner& runner, std::vector<Job>& jobs) {
  Record kept{.started = earlier.started, .cases = earlier.cases};
  for (const Result& cell : earlier.cells) {
    const auto job = std::ranges::find_if(jobs, [&](const Job& each) {
      return (each.id() == cell.id || without_names(each.id()) == cell.id) && cell.cell() != nullptr &&
             each.profile == cell.cell()->profile && each.repeat == cell.repeat;
    });
    if (job == jobs.end())
      throw InputError("cannot resume: the record has " + cell.id + ", which this command does not select");
    const bool other_glibc = allocator_family(cell.allocator()) != cell.allocator();
    const Facts& before = earlier.environment_of(cell);
    require_same(other_glibc ? setting_of(before) : before,
                 other_glibc ? setting_of(runner.environment(*job)) : runner.environment(*job));
    if (cell.observed.build.empty()) continue;  // it was skipped, which costs nothing to find out again
    if (cell.observed.build != CellRunner::build_of(*job))
      throw InputError("cannot resume: the build of " + cell.id + " has changed");
    kept.absorb({.environments = {{cell.environment, before}}, .cells = {cell}});
    jobs.erase(job);
  }
  return kept;
}

}  // namespace memslope
