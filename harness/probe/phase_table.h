// What one process gained inside each phase that it named. RSS is left out: it rises in whichever phase
// first needs new pages, not in the one that keeps the old.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace memslope::probe {

enum PhaseFigure : std::size_t { nanoseconds, tensor_bytes, heap_bytes, device_bytes };
using PhaseFigures = std::array<std::int64_t, device_bytes + 1>;

// The figures are subtracted as the first thread enters, and added as the last leaves. So it takes no lock.
struct PhaseTotals {
  std::atomic<std::uint64_t> key;  // of the whole name; zero while unused
  std::array<char, 80> name;
  std::atomic<std::int64_t> times;
  std::atomic<std::int64_t> inside;
  std::atomic<std::uint64_t> changes_begun;
  std::atomic<std::uint64_t> changes_done;
  std::array<std::atomic<std::int64_t>, PhaseFigures().size()> sums;

  void enter(const PhaseFigures& now) {
    ++changes_begun;
    ++times;
    if (inside++ == 0) add(now, -1);
    ++changes_done;
  }

  // A forked child leaves the phases that only its parent entered.
  void leave(const PhaseFigures& now) {
    ++changes_begun;
    std::int64_t threads = inside;
    while (threads > 0 && !inside.compare_exchange_weak(threads, threads - 1)) {
    }
    if (threads == 1) add(now, 1);
    ++changes_done;
  }

 private:
  void add(const PhaseFigures& now, std::int64_t sign) {
    for (std::size_t index = 0; index < sums.size(); ++index) sums[index] += sign * now[index];
  }
};

struct PhaseTable {
  static constexpr std::string_view overflow_name = "(all further names)";

  std::array<PhaseTotals, 32> phases;

  PhaseTotals& named(std::string_view name) {
    for (std::size_t index = 0; index + 1 < phases.size(); ++index) {
      if (claim(phases[index], name)) return phases[index];
    }
    claim(phases.back(), overflow_name);
    return phases.back();
  }

 private:
  // FNV-1a, since std::hash needs the C++ runtime.
  static std::uint64_t key_of(std::string_view name) {
    std::uint64_t key = 0xcbf29ce484222325;
    for (const char letter : name) key = (key ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    return key | 1U;
  }

  static bool claim(PhaseTotals& phase, std::string_view name) {
    const std::uint64_t key = key_of(name);
    std::uint64_t found = 0;
    if (!phase.key.compare_exchange_strong(found, key)) return found == key;
    std::copy_n(name.begin(), std::min(name.size(), phase.name.size() - 1), phase.name.begin());
    return true;
  }
};

}  // namespace memslope::probe
