#include "report/words.h"

#include <fmt/format.h>

#include <cstring>

#include "base/names.h"

namespace memslope {

std::string words_for(Verdict verdict) {
  switch (verdict) {
    using enum Verdict;
    case leak:
      return "reproduces: leak";
    case bounded_rise:
      return "reproduces: bounded rise";
    case false_alarm:
      return "reproduces: false alarm";
    case reproduces:
      return "reproduces";
    case planted_fault_caught:
      return "planted fault is caught";
    case no_cure:
      return "no cure";
    case does_not_reproduce:
      return "does not reproduce";
    case not_reproduced:
      return "not reproduced";
    case remedy_holds:
      return "remedy holds";
    case as_expected:
      return "as expected";
    case no_longer_reproduces:
      return "no longer reproduces";
    case unexpected:
      return "not as expected";
    case not_measured:
      return "could not measure";
    case not_judged:
      return "symptom not judged";
    case skipped:
      break;
  }
  return "skipped";
}

std::string mark_for(Verdict verdict) {
  switch (verdict) {
    using enum Verdict;
    case leak:
    case reproduces:
    case planted_fault_caught:
    case no_cure:
      return "▲";
    case bounded_rise:
      return "◆";
    case false_alarm:
      return "◇";
    case does_not_reproduce:
    case not_reproduced:
    case remedy_holds:
    case as_expected:
      return "○";
    case no_longer_reproduces:
    case unexpected:
    case not_measured:
      return "✗";
    case not_judged:
    case skipped:
      break;
  }
  return "?";
}

std::string words_for(Change change) {
  switch (change) {
    using enum Change;
    case no_longer_reproduces:
      return words_for(Verdict::no_longer_reproduces);
    case added:
      return "new";
    case not_measured:
      return "not measured";
    case regressed:
    case improved:
    case missing:
    case unchanged:
      break;
  }
  return name_of(change);
}

std::string words_for(Figure figure) {
  switch (figure) {
    using enum Figure;
    case early_slope:
      return "early slope";
    case warmup:
      return "warm-up";
    case trend:
    case slope:
    case peak:
    case rise:
      break;
  }
  return name_of(figure);
}

std::string words_for(Phase::Kind kind) {
  switch (kind) {
    using enum Phase::Kind;
    case start_up:
      return "start-up";
    case loading:
      return "imports";
    case work:
    case idle:
    case teardown:
      break;
  }
  return name_of(kind);
}

std::string meaning_of(Layer layer) {
  switch (layer) {
    using enum Layer;
    case tensors:
      return "CPU tensor storage";
    case heap:
      return "malloc memory and Python objects in use";
    case mapped:
      return "memory from mmap and not malloc, such as threads' stacks and compiled code";
    case shared_memory:
      return "shared mappings, counted once";
    case copy_on_write:
      return "inherited pages that forked children have copied";
    case allocator:
      return "freed memory that the allocator keeps resident";
    case device_tensors:
      return "allocated device memory";
    case device_cache:
      return "device memory reserved but not allocated";
    case device_other:
      return "device memory from cudaMalloc, outside PyTorch's allocator";
    case pinned:
      return "pinned host memory";
    case descriptors:
      return "open file descriptors";
    case threads:
      return "threads";
    case processes:
      return "processes";
    case shared_files:
      return "files that the program made in /dev/shm, which hold memory until they are deleted";
    case footprint:
      return "resident anonymous and shared memory of all processes, each page counted once";
    case device:
      return "reserved device memory";
    case live:
      return "host memory in use";
    case files:
      return "file-backed pages, libraries among them";
    case untouched:
      return "allocated memory that is not resident yet";
    case unprobed:
      return "private memory of processes whose allocations were not counted";
    case earlier:
      return "held before memslope attached, so no line is known for it";
    case rss:
      return "resident memory, as top shows it";
    case rss_private:
      return "the anonymous part of RSS";
    case rss_shared:
      return "the shared part of RSS";
    case rss_files:
      return "the file-backed part of RSS";
    case malloc:
    case native_heap:
      return "one process's tensors and heap";
    case log:
      break;
  }
  return "the values of a log";
}

std::string counted(std::size_t count, const std::string& thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string words_for(Suspect::Kind kind) {
  switch (kind) {
    using enum Suspect::Kind;
    case leak:
      return "leaks";
    case bounded:
      return "its growth does not last";
    case own_fault:
      return "the example's own doing";
    case unsettled:
      break;
  }
  return "too few calls to tell a leak from a cache";
}

std::string words_for(const Ending& ending) {
  switch (ending.kind) {
    using enum Ending::Kind;
    case exited:
      return fmt::format("exited with status {}", ending.code);
    case signalled:
      return fmt::format("was ended by signal {} ({})", ending.code, strsignal(ending.code));
    case not_started:
      return fmt::format("could not be started: {}: {}", ending.program,
                         ending.code == ENOENT ? "command not found" : std::strerror(ending.code));
    case timed_out:
      return "reached the time limit of " + format_duration(ending.limit);
    case out_of_memory:
      return "passed the memory limit of " + format_amount(ending.limit);
    case flooded:
      return "flooded its output";
    case running:
      return "was still running";
    case interrupted:
      break;
  }
  return "was interrupted";
}

std::string words_for(const Obstacle& obstacle, const std::string& allocator) {
  switch (obstacle.kind) {
    using enum Obstacle::Kind;
    case allocator_not_installed:
      return allocator + " is not installed; install it, or pass its path to --allocator";
    case glibc_not_set_up:
      return allocator + " is not set up; the ./memslope launcher does that";
    case stand_in_is_no_gpu:
      return "the stand-in is no GPU";
    case supervisor_died:
      return "the cell's supervising process died";
    case no_tensor_seen:
      return "memslope saw no tensor allocated, so nothing shows which allocator serves them";
    case probe_not_loaded:
      return "memslope's library did not load, so nothing shows that " + allocator + " served the program";
    case builtin_allocator:
      return "this libtorch has an allocator built in, so " + allocator + " did not serve its tensors";
    case malloc_not_replaced:
      return fmt::format("{} does not replace malloc here: {} served the program", allocator,
                         obstacle.detail);
    case memalign_not_replaced:
      return fmt::format("{} does not replace posix_memalign, so {} served the tensors", allocator,
                         obstacle.detail);
    case other_glibc:
      return fmt::format("{} was asked for, but the program ran on glibc {}", allocator, obstacle.detail);
    case unavailable:
    case harness_failed:
      break;
  }
  return obstacle.detail;
}

std::string words_for(Caveat caveat, const Result& result) {
  const auto* run = std::get_if<WatchedRun>(&result.subject);
  const std::string why = result.observed.not_attached.empty() ? "" : " " + result.observed.not_attached;
  switch (caveat) {
    using enum Caveat;
    case no_probe:
      return run != nullptr && run->attached
                 ? "memslope could not attach to the process, so these are the kernel's figures alone." + why
                 : "Allocations were not counted: the program is static, or clears "
                   "LD_PRELOAD. These are the kernel's figures alone.";
    case some_without_probe:
      return "Allocations were not counted in every process. The others have the kernel's figures alone, as "
             "`unprobed`." +
             (why.empty() ? "" : " memslope could not attach to the largest of them." + why);
    case earlier_memory_unseen:
      return "Allocations from before memslope attached were not seen. The host's layers count from zero at "
             "that "
             "moment, and fall as earlier memory is freed.";
    case earlier_memory_replaced:
      return "The program replaces mappings or tensors from before memslope attached, whose sizes are "
             "unknown. Their layer is left out, and so is `allocator`.";
    case lines_replace_earlier:
      return "The lines allocated far more than memory grew, since some of them replace what was there "
             "before "
             "memslope attached. The growth comes from one of them, but perhaps not from the first. Watch "
             "for "
             "longer to tell them apart.";
    case backed_by_glibc:
      return result.observed.loaded.value_or(LoadedAllocator()).name +
             " takes its memory from glibc's malloc.";
    case heap_not_counted:
      return "The heap was not counted: the program has a malloc built in, or its allocator has no "
             "malloc_usable_size.";
    case no_tensors:
      return "No CPU tensor was counted: the program makes none, or its libtorch is very old or linked "
             "statically.";
    case heap_distrusted:
      return "The heap's count rose by more than the program's memory can account for, so it is not trusted "
             "and is left out. Some blocks are freed unseen, as " +
             std::string(run != nullptr && run->attached
                             ? "through ctypes, or a pointer to free() from before memslope attached."
                             : "by a library loaded with RTLD_DEEPBIND.");
    case allocated_unseen:
      return "Memory rose by more than the program was seen to allocate, so that is not freed memory, and "
             "`allocator` is left out. Either blocks are allocated unseen, as through "
             "ctypes.CDLL(\"libc.so.6\") or RTLD_DEEPBIND, or small blocks from earlier are being filled.";
    case unreadable_process:
      return "The pages of a process could not be read: it is another user's, or is not dumpable. Its RSS "
             "stands in for its footprint.";
    case left_running:
      return "The command left processes running. What they do from here on was not seen; watch them with "
             "--pid.";
    case pattern_given_up:
      return "The --step pattern took too long to match and was given up, so the run is judged by time. "
             "Without lookahead and back-references, a pattern is always fast.";
    case growth_after_steps:
      return "Memory rose within the last steps or after them, so the run is judged by time.";
    case always_idle:
      return "The program was idle for nearly all of the run, which says little about what it does at work.";
    case rose_before_idling:
      return "Memory rose in the program's only stretch of work. That may have been loading, or a leak: "
             "watch it while it does more.";
    case device_memory_lost:
      return "The device memory of a process could not be counted, as happens when it uses more than 16 "
             "GPUs. Use one "
             "process for each GPU, or report its memory with memslope_device().";
    case untried_gpu:
      return "This GPU is not NVIDIA's. Its memory is counted from the same reports of PyTorch's allocator, "
             "but memslope "
             "has not been run on such a card. Pinned memory, and device memory outside PyTorch, were not "
             "measured.";
    case warming_up:
      return "The heap crept up, by no more than the caches of Python and its libraries take as they fill. A "
             "leak "
             "that is as slow would look the same, and a longer run tells them apart.";
    case device_not_reported:
      if (run != nullptr && run->attached)
        return "The program has loaded CUDA, but PyTorch allocated nothing on a GPU meanwhile, so the GPUs "
               "have no series.";
      break;
  }
  return "The program loaded CUDA, but device tensors were not measured: PyTorch was seen to allocate "
         "none. "
         "To report it yourself, add this line to each step, before any memslope_step():\n"
         "ctypes.CDLL(None).memslope_device(ctypes.c_uint64(torch.cuda.memory_allocated()), "
         "ctypes.c_uint64(torch.cuda.memory_reserved()))";
}

std::string format_slope(double slope, Unit unit, Axis axis) {
  return format_amount(slope, unit) + (axis == Axis::second ? "/s" : "/step");
}

std::string describe_slope(const Series& series, Axis axis) {
  return series.slope ? describe_slope(*series.slope, series.unit, axis) : "too few samples for a slope";
}

std::string describe_slope(const Interval& slope, Unit unit, Axis axis) {
  return fmt::format("{} (95%: {} to {})", format_slope(slope.value, unit, axis),
                     format_amount(slope.low, unit), format_amount(slope.high, unit));
}

std::string format_figure(double value, Figure figure, Unit unit, Axis axis) {
  return has(std::array{Figure::trend, Figure::slope, Figure::early_slope}, figure)
             ? format_slope(value, unit, axis)
             : format_amount(value, unit);
}

std::string note_on_dropped_variables(const Strings& dropped) {
  if (dropped.empty()) return "";
  return fmt::format("Cells run without your {}; `memslope run --env NAME=VALUE` passes a variable on.\n",
                     in_words(dropped));
}

}  // namespace memslope
