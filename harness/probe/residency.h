// How much of some address ranges is resident, at a cost that does not grow with what was never touched.
// A forked child asks too, so nothing here allocates.
#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <charconv>
#include <optional>
#include <string_view>

#include "probe/range_set.h"

namespace memslope::probe {

using Bytes = std::optional<std::int64_t>;

class ProcessFile {
 public:
  ProcessFile(int folder, const char* name) : number_(openat(folder, name, O_RDONLY | O_CLOEXEC)) {}
  ProcessFile(const ProcessFile&) = delete;
  ProcessFile& operator=(const ProcessFile&) = delete;
  ~ProcessFile() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

template <typename Count>
Bytes sum_over(std::span<const Range> ranges, Count count) {
  std::int64_t total = 0;
  for (const Range range : ranges) {
    const Bytes bytes = count(range);
    if (!bytes) return std::nullopt;
    total += *bytes;
  }
  return total;
}

inline std::int64_t size_of(std::span<const Range> ranges) {
  return *sum_over(ranges, [](Range range) { return Bytes(range.size()); });
}

// By PAGEMAP_SCAN, which passes over what has no page tables. It came with Linux 6.7, after our headers.
inline Bytes scan_pagemap(int pagemap, Range range) {
  constexpr std::uint64_t file = 1U << 2U;
  constexpr std::uint64_t present = 1U << 3U;
  constexpr std::uint64_t zero_page = 1U << 5U;
  struct Region {
    std::uint64_t start, end, categories;
  };
  std::array<Region, 64> regions;
  struct Request {
    std::uint64_t size, flags, start, end, walk_end, regions, region_count, most_pages;
    std::uint64_t inverted, required, any_of, returned;
  } request{.size = sizeof(Request),
            .start = range.begin,
            .end = range.end,
            .regions = reinterpret_cast<std::uintptr_t>(regions.data()),
            .region_count = regions.size(),
            .inverted = file | zero_page,
            .required = file | zero_page | present,
            .returned = present};
  std::int64_t bytes = 0;
  for (; request.start < range.end; request.start = request.walk_end) {
    const int found = ioctl(pagemap, _IOWR('f', 16, Request), &request);
    if (found < 0 || request.walk_end <= request.start) return std::nullopt;
    for (const Region& region : std::span(regions).first(static_cast<std::size_t>(found)))
      bytes += static_cast<std::int64_t>(region.end - region.start);
  }
  return bytes;
}

// Page by page.
inline Bytes read_pagemap(int pagemap, Range range) {
  constexpr std::uint64_t present = 1ULL << 63U;
  constexpr std::uint64_t file_or_shared = 1ULL << 61U;
  const auto page = static_cast<std::size_t>(getpagesize());
  std::array<std::uint64_t, 512> entries;
  std::int64_t pages = 0;
  for (std::size_t first = range.begin / page; first < range.end / page; first += entries.size()) {
    const auto chunk = std::span(entries).first(std::min(entries.size(), range.end / page - first));
    const auto read =
        pread(pagemap, chunk.data(), chunk.size_bytes(), static_cast<off_t>(first * sizeof(entries[0])));
    if (read != static_cast<ssize_t>(chunk.size_bytes())) return std::nullopt;
    pages += std::ranges::count_if(
        chunk, [](auto entry) { return (entry & (present | file_or_shared)) == present; });
  }
  return pages * getpagesize();
}

inline constexpr std::int64_t cheap_to_read = 1 << 30;

// Of one mapping whose total is known, it reads the smaller part: what lies in the ranges, or between them.
inline Bytes share_of_mapping(int pagemap, Range mapping, std::int64_t anonymous,
                              std::span<const Range> ranges) {
  ranges = {std::ranges::upper_bound(ranges, mapping.begin, {}, &Range::end),
            std::ranges::lower_bound(ranges, mapping.end, {}, &Range::begin)};
  const std::int64_t inside =
      *sum_over(ranges, [=](Range range) { return Bytes(range.within(mapping).size()); });
  const std::int64_t between = static_cast<std::int64_t>(mapping.size()) - inside;
  if (std::min(inside, between) > cheap_to_read + 8 * anonymous) return std::nullopt;
  if (inside <= between)
    return sum_over(ranges, [=](Range range) { return read_pagemap(pagemap, range.within(mapping)); });

  std::uintptr_t gap = mapping.begin;
  const Bytes before = sum_over(ranges, [&](Range range) {
    const Bytes bytes = read_pagemap(pagemap, {gap, range.begin});
    gap = range.end;
    return bytes;
  });
  const Bytes after = read_pagemap(pagemap, {gap, mapping.end});
  return before && after ? Bytes(std::max<std::int64_t>(anonymous - *before - *after, 0)) : std::nullopt;
}

// Passes the start of each line. False if the file could not be read to its end.
template <typename Visit>
bool for_each_line(int file, Visit visit) {
  std::array<char, 2048> chunk;
  std::array<char, 64> line;
  std::size_t length = 0;
  ssize_t size = 0;
  while ((size = read(file, chunk.data(), chunk.size())) > 0) {
    for (const char letter : std::span(chunk).first(static_cast<std::size_t>(size))) {
      if (letter == '\n') {
        visit(std::string_view(line.data(), length));
        length = 0;
      } else if (length < line.size()) {
        line[length++] = letter;
      }
    }
  }
  return size == 0;
}

// For older kernels. smaps walks page tables only, and gives each mapping's anonymous bytes.
inline Bytes resident_bytes_without_scan(int process, int pagemap, std::span<const Range> ranges) {
  if (size_of(ranges) <= cheap_to_read)
    return sum_over(ranges, [=](Range range) { return read_pagemap(pagemap, range); });
  Bytes total = 0;
  Range mapping{};
  const bool whole = for_each_line(ProcessFile(process, "smaps").get(), [&](std::string_view line) {
    const char* const end = line.end();
    std::uintptr_t begin = 0;
    if (const char* dash = std::from_chars(line.begin(), end, begin, 16).ptr; dash != end && *dash == '-') {
      mapping.begin = begin;
      std::from_chars(dash + 1, end, mapping.end, 16);
    } else if (total && line.starts_with("Anonymous:")) {
      std::int64_t kibibytes = 0;
      std::from_chars(line.data() + std::min(line.find_first_of("0123456789"), line.size()), end, kibibytes);
      const Bytes share = kibibytes > 0 ? share_of_mapping(pagemap, mapping, kibibytes * 1024, ranges) : 0;
      total = share ? Bytes(*total + *share) : std::nullopt;
    }
  });
  return whole ? total : std::nullopt;
}

// The anonymous pages among the ranges that are resident, by a process's open folder under /proc.
inline Bytes resident_bytes(int process, std::span<const Range> ranges) {
  const ProcessFile pagemap(process, "pagemap");
  Bytes bytes = sum_over(ranges, [&](Range range) { return scan_pagemap(pagemap.get(), range); });
  if (!bytes) bytes = resident_bytes_without_scan(process, pagemap.get(), ranges);
  // A process that has ended scans as empty.
  const bool alive = read_pagemap(pagemap.get(), {0, static_cast<std::uintptr_t>(getpagesize())}).has_value();
  return alive ? bytes : std::nullopt;
}

// The rest of them.
inline Bytes untouched_bytes(int process, std::span<const Range> ranges) {
  const Bytes resident = resident_bytes(process, ranges);
  return resident ? Bytes(size_of(ranges) - *resident) : std::nullopt;
}

}  // namespace memslope::probe
