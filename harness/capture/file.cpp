#include "capture/file.h"

#include <zstd.h>

#include <boost/json/monotonic_resource.hpp>

#include "capture/fields.h"

namespace memslope {
namespace {

constexpr auto largest_text = static_cast<std::size_t>(gibibyte);
constexpr const char* capture_kind = "a memslope capture";

std::string compressed(std::string_view text) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string bytes(ZSTD_compressBound(text.size()), 0);
  const std::size_t size =
      ZSTD_compress2(context.get(), bytes.data(), bytes.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  bytes.resize(size);
  return bytes;
}

std::string decompressed(std::string_view bytes) {
  if (bytes.empty()) throw InputError("the file is empty");
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  std::string text;
  std::string chunk(ZSTD_DStreamOutSize(), 0);
  for (std::size_t wanted = 1; wanted != 0;) {
    ZSTD_outBuffer output{chunk.data(), chunk.size(), 0};
    wanted = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(wanted) != 0)
      throw InputError(fmt::format("not {}, or a damaged one: {}", capture_kind, ZSTD_getErrorName(wanted)));
    if (wanted != 0 && output.pos == 0 && input.pos == input.size) throw InputError("the file is truncated");
    if (text.size() > largest_text) throw InputError("it unpacks to more than the limit of 1 GiB");
    text.append(chunk.data(), output.pos);
  }
  return text;
}

// A diagnosis follows these numbers without looking.
void check_references(const Capture& capture) {
  const auto check_frames = [&](const SampledStack& stack) {
    if (!stack.frames.empty() && std::ranges::max(stack.frames) >= capture.frames.size())
      throw InputError("a stack names a frame that is missing");
  };
  std::vector<PeakSample> peaks = capture.peaks;
  if (capture.refused_on_host) peaks.push_back(*capture.refused_on_host);
  for (const PeakSample& peak : peaks) std::ranges::for_each(peak.stacks, check_frames, &HeldStack::stack);
  for (const auto& [process, history] : capture.sites) {
    std::ranges::for_each(history.stacks, check_frames);
    if (!history.untouched.empty() && history.untouched.rbegin()->first >= history.stacks.size())
      throw InputError("untouched memory names a stack that is missing");
    for (const SiteFloor& floor : history.floors) {
      if (!floor.held.empty() && floor.held.back().stack >= history.stacks.size())
        throw InputError("a floor names a stack that is missing");
    }
  }
}

Captures captures_in(std::string_view bytes) {
  boost::json::monotonic_resource memory;
  const Json json = parse_json(decompressed(bytes), capture_kind, &memory);
  check_format(json, capture_kind, capture_format);
  Captures captures;
  decode(json, captures);
  if (captures.runs.empty()) throw InputError("it holds no run");
  std::ranges::for_each(captures.runs, check_references);
  return captures;
}

}  // namespace

std::string to_file_content(const Captures& captures) {
  FieldWriter writer{Digits::all, {{"format", capture_format}}};
  fields(const_cast<Captures&>(captures), writer);  // a writer only reads
  return compressed(compact_text(std::move(writer.object)));
}

Captures read_captures(const Path& path) {
  std::error_code ignored;
  const bool is_folder = is_directory(path, ignored);
  const Path file = is_folder ? path / capture_file_name : path;
  if (is_folder && !exists(file, ignored))
    throw InputError(
        fmt::format("{} has no {}; `memslope watch --out DIR` leaves one", path.string(), capture_file_name));
  const std::string bytes = read_input(file, largest_text);
  try {
    return captures_in(bytes);
  } catch (const std::exception& error) {
    throw InputError(file.string() + ": " + error.what());
  }
}

RetentionNode parse_census(std::string_view json) {
  try {
    RetentionNode top;
    decode(parse_json(json, "a census"), top);
    return top;
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace memslope
