#include "collect/symbols.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "os/cgroup.h"
#include "os/procfs.h"

namespace memslope {

// The helper uses huge pages, because page faults take most of its time.
Symbols::Symbols(pid_t running) : helper_("memslope-symbols", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1") {
  constexpr timeval patience{30, 0};
  setsockopt(helper_.socket(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  std::error_code error;
  if (running != 0 && read_symlink(proc_folder(running) / "ns/mnt", error) !=
                          read_symlink(proc_folder(getpid()) / "ns/mnt", error))
    root_ = Descriptor(open((proc_folder(running) / "root").c_str(), O_PATH | O_CLOEXEC));
}

std::string Symbols::path_of(const std::string& file) const {
  return root_ ? root_.path().string() + "/" + file : file;
}

void Symbols::leave_free(double bytes) {
  const std::scoped_lock lock(mutex_);
  has_room_ = bytes == 0 || free_memory() >= bytes;
  if (has_room_ || !std::exchange(has_tables_, false)) return;
  send_question(0, "");
  read_field();
}

bool Symbols::resolve(RawFrame& raw) {
  if (!raw.is_native() || !raw.resolved.empty()) return false;
  const std::scoped_lock lock(mutex_);
  std::vector<Frame>& known = known_[{raw.file, raw.position}];
  if (known.empty() && has_room_) known = ask(raw);
  raw.resolved = known;
  return !known.empty();
}

void Symbols::send_question(std::uint64_t address, const std::string& library) {
  const std::string question = fmt::format("{}{}{}{}", address, '\0', library, '\0');
  if (!has_failed_) send(helper_.socket(), question.data(), question.size(), MSG_NOSIGNAL);
}

std::vector<Frame> Symbols::ask(const RawFrame& raw) {
  has_tables_ = true;
  send_question(raw.position, path_of(raw.file));
  std::vector<Frame> frames;
  for (std::string line; !(line = read_field()).empty();) {
    Frame& frame = frames.emplace_back(read_field(), std::stoi(line));
    frame.function = read_field();
  }
  return frames;
}

// Returns the next field of the helper's answer, or "" once any read has failed.
std::string Symbols::read_field() {
  while (!has_failed_ && !has(unread_, '\0')) {
    std::array<char, 4096> bytes{};
    const auto size = TEMP_FAILURE_RETRY(read(helper_.socket(), bytes.data(), bytes.size()));
    if (size > 0) unread_.append(bytes.data(), static_cast<std::size_t>(size));
    has_failed_ = size <= 0;
  }
  if (has_failed_) return "";
  std::string field = unread_.c_str();  // NOLINT(readability-redundant-string-cstr): up to the first zero
  unread_.erase(0, field.size() + 1);
  return field;
}

std::string Symbols::source_line_of(const Frame& frame) const {
  constexpr std::size_t longest = 200;
  std::error_code error;
  if (frame.line <= 0 ||
      std::filesystem::file_size(path_of(frame.file), error) > 16 * static_cast<std::uintmax_t>(mebibyte))
    return "";
  const std::string text = try_read(path_of(frame.file)).value_or("");
  const auto lines = split(text, '\n');
  const auto index = static_cast<std::size_t>(frame.line - 1);
  return index < lines.size() ? std::string(trim(lines[index]).substr(0, longest)) : "";
}

}  // namespace memslope
