#include "hunt/repro.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cmath>

#include "os/signals.h"
#include "record/json.h"

namespace memslope {
namespace {

// oneDNN's caches hold 1,024 entries, and SymPy's 1,000. The plateau after them has to be seen too.
constexpr double fewest_calls = 3000;
constexpr double visible_bytes = 12 * mebibyte;
constexpr double most_bytes = gibibyte;  // No cache should take this much.

double calls_for(const Suspect& suspect) {
  constexpr double usual_calls = 4000;
  constexpr double most_quick_calls = 20000;
  constexpr double quick_seconds = 2;
  constexpr double usual_seconds = 20;
  if (traits_of(suspect.layer).unit != Unit::bytes) return usual_calls;
  const double quick = std::min(most_quick_calls, quick_seconds / suspect.call_seconds);
  const double visible = std::min(visible_bytes / suspect.gain, usual_seconds / suspect.call_seconds);
  return std::min(std::max({usual_calls, quick, visible}), 1.25 * most_bytes / suspect.gain);
}

// `watch` passes the signal on to the script.
void end_with_parent() {
  make_expendable();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

}  // namespace

std::string repro_for(const Suspect& suspect, const Pair& pair, const Screened& screened) {
  constexpr int readings = 10;
  const double between =
      std::ceil(std::min(calls_for(suspect), pair.most_calls.value_or(unlimited)) / readings);
  const double digit = std::pow(10, std::max(0.0, std::floor(std::log10(between)) - 1));
  const double rounded = std::ceil(between / digit) * digit;
  const std::string call = way_in(screened.pair) + "()";
  const bool is_on_device = has(device_layers, suspect.layer);
  return fmt::format(
      R"(import {imports}
{script}

mark_step = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)  # for `memslope watch`
for calls in range({calls:.0f} + 1):
    {call}
    gc.collect(1)  # the call's own garbage is no leak
    if calls % {between:.0f} == 0:
        gc.collect()
        with open("/proc/self/statm") as statm:
            print(f"{{calls}} calls: RSS {{int(statm.read().split()[1]) / 256:.1f}} MiB{device}")
    mark_step()
)",
      fmt::arg("imports", screened.raises.empty() ? "ctypes, gc" : "contextlib, ctypes, gc"),
      fmt::arg("script", screened.script), fmt::arg("calls", readings * rounded),
      fmt::arg("between", rounded),
      fmt::arg("call",
               screened.raises.empty() ? call : "with contextlib.suppress(Exception):\n        " + call),
      fmt::arg("device", is_on_device ? ", on the GPU {torch.cuda.memory_allocated() / 2**20:.1f} MiB" : ""));
}

bool can_confirm(const Suspect& suspect, double seconds) {
  return std::min(fewest_calls, calls_for(suspect)) * suspect.call_seconds < seconds;
}

std::optional<Result> watch_repro(const Suspect& suspect, const Target& target, const Path& out) {
  const ScratchFolder scratch;
  write_atomically(scratch.path() / "repro.py", suspect.script);
  Plan plan = target.python;
  plan.folder = scratch.path();
  plan.command = {installation() / "bin/memslope",
                  "watch",
                  "--explain",
                  "--quiet",
                  "--max-slope=0",
                  fmt::format("--timeout={}", plan.timeout),
                  fmt::format("--max-memory={:.0f}", plan.max_memory),
                  "--out=" + absolute(out).string()};
  if (!plan.cuda_stand_in.empty()) plan.command.push_back("--env=LD_PRELOAD=" + plan.cuda_stand_in.string());
  plan.command.insert(plan.command.end(), {"--", target.python.command.front(), "repro.py"});

  CapturedOutput output;
  const pid_t watch = Launcher(plan, "").start(end_with_parent, output.command_end(), output.command_end());
  output.start();
  int status = 0;
  for (bool is_told = false; waitpid(watch, &status, WNOHANG) == 0; usleep(20'000)) {
    if (StopSignals::received() && !std::exchange(is_told, true)) kill(watch, SIGTERM);
  }
  if (StopSignals::received()) return std::nullopt;
  if (!exists(out / "results.json"))
    throw std::runtime_error("cannot watch " + suspect.id + ":\n" + output.finish());
  return read_record(out).cells.at(0);
}

Suspect::Kind kind_by(const Suspect& suspect, const Observation& observed) {
  using enum Suspect::Kind;
  const Series* series = observed.axis == Axis::step ? observed.find(suspect.layer) : nullptr;
  if (series == nullptr || series->trend == Trend::inconclusive) return unsettled;
  // Until the script has collected a few times, garbage would pass for a leak. So it must have got far
  // enough.
  if (!observed.ending.is_clean() && observed.length < calls_for(suspect) / 2) return unsettled;
  // A full cache still gains a little while its entries get larger.
  if (!grows(series) || slope_of(series) < suspect.gain / 2) return bounded;
  return observed.length >= fewest_calls || slope_of(series) * observed.length >= most_bytes ? leak
                                                                                             : unsettled;
}

}  // namespace memslope
