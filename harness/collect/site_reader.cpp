#include "collect/site_reader.h"

#include <boost/locale/encoding_utf.hpp>
#include <cstring>

#include "os/procfs.h"
#include "probe/residency.h"

namespace memslope {
namespace {

// The program could have overwritten the log, so no length in it is trusted.
std::string_view take_bytes(std::string_view& bytes, std::size_t count) {
  const std::string_view front = bytes.substr(0, count);
  bytes.remove_prefix(front.size());
  return front;
}

template <typename Header>
Header take_header(std::string_view& bytes) {
  Header header{};
  const std::string_view front = take_bytes(bytes, sizeof(header));
  std::ranges::copy(front, reinterpret_cast<char*>(&header));
  return header;
}

std::string text_from(std::string_view bytes, std::size_t width) {
  if (width == 0 || width > sizeof(char32_t)) return std::string(bytes);
  std::u32string code_points(bytes.size() / width, 0);
  for (char32_t& each : code_points) std::memcpy(&each, take_bytes(bytes, width).data(), width);
  return boost::locale::conv::utf_to_utf<char>(code_points);
}

std::string take_unread(probe::SiteLog& log) {
  const std::uint64_t written = log.written;
  std::string bytes;
  for (std::uint64_t at = log.read; at < written && bytes.size() < log.new_sites.size(); ++at)
    bytes += log.new_sites[at % log.new_sites.size()];
  if (!bytes.empty()) log.read = written;
  return bytes;
}

}  // namespace

SampledStack SiteReader::take_stack(std::string_view& bytes, std::vector<RawFrame>& frames) {
  const auto site = take_header<probe::SiteHeader>(bytes);
  SampledStack stack{.memory = static_cast<probe::Memory>(site.memory), .gpu = site.gpu};
  for (std::string_view rest = take_bytes(bytes, site.bytes); !rest.empty();) {
    const std::string_view start = rest;
    const auto frame = take_header<probe::FrameHeader>(rest);
    const std::string_view file = take_bytes(rest, frame.file.bytes);
    const std::string_view function = take_bytes(rest, frame.function.bytes);
    const auto [known, is_new] = frame_numbers_.try_emplace(
        std::string(start.substr(0, start.size() - rest.size())), static_cast<std::uint32_t>(frames.size()));
    if (is_new)
      frames.push_back(
          {text_from(file, frame.file.width), frame.position, text_from(function, frame.function.width)});
    stack.frames.push_back(known->second);
  }
  return stack;
}

void SiteReader::read_stacks(probe::SiteLog& log, SiteHistory& history, std::vector<RawFrame>& frames) {
  if (const std::int64_t began = log.began; began != history.began) history = {began};
  const std::string unread = take_unread(log);
  for (std::string_view bytes = unread; !bytes.empty() && history.stacks.size() < log.live_bytes.size();)
    history.stacks.push_back(take_stack(bytes, frames));
}

void add_floor(const probe::SiteLog& log, Moment moment, SiteHistory& history) {
  constexpr double least_seconds = 0.02;
  // A floor is added when enough time or enough steps have passed. Time alone would not do, because all the
  // steps of a short run may fall within `least_seconds`.
  const Moment last = history.floors.empty() ? Moment() : history.floors.back().to;
  if (moment.seconds < last.seconds + least_seconds && moment.steps <= 1.05 * last.steps) return;
  SiteFloor floor{moment, moment};
  for (std::uint32_t stack = 0; stack < history.stacks.size(); ++stack) {
    if (const std::int64_t bytes = log.live_bytes[stack]; bytes > 0)
      floor.held.push_back({stack, static_cast<float>(bytes)});
  }
  history.add(std::move(floor));
}

void add_untouched(const probe::SiteLog& log, pid_t process, double seconds, SiteHistory& history) {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  std::map<std::uint32_t, std::vector<probe::Range>> by_stack;
  for (const auto& [stack, track] : history.untouched) by_stack[stack];
  for (const probe::LargeSample& block : log.large_samples) {
    if (const std::uintptr_t start = block.address; start != 0 && block.site < history.stacks.size())
      by_stack[block.site].push_back({(start / page + 1) * page, (start + block.bytes) / page * page});
  }
  if (by_stack.empty()) return;
  const Descriptor folder(open(living_folder(process).c_str(), O_PATH | O_CLOEXEC));
  for (auto& [stack, ranges] : by_stack) {
    std::ranges::sort(ranges, {}, &probe::Range::begin);
    const probe::Bytes bytes = probe::untouched_bytes(folder.get(), ranges);
    if (bytes && (history.untouched.contains(stack) || std::cmp_greater(*bytes, probe::large_sample / 2)))
      history.untouched[stack].add(seconds, static_cast<double>(*bytes));
  }
}

}  // namespace memslope
