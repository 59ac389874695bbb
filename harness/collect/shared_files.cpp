#include "collect/shared_files.h"

#include <dirent.h>
#include <sys/stat.h>

#include <functional>
#include <set>

#include "base/clock.h"

namespace memslope {
namespace {

void for_each_file(const Path& folder, bool with_subfolders,
                   const std::function<void(int, const dirent&)>& visit) {
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(opendir(folder.c_str()));
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (entry->d_type == DT_REG) visit(dirfd(listing.get()), *entry);
    if (entry->d_type == DT_DIR && with_subfolders && name != "." && name != "..")
      for_each_file(folder / name, true, visit);
  }
}

}  // namespace

// Takes the probes' notes of new files. Returns false if some were overwritten before they could be read.
bool SharedFiles::take_notes() {
  const std::uint64_t count = created_.count;
  // The whole ring is searched, because a process may have been stopped between claiming an entry and filling
  // it.
  for (auto& note : std::span(created_.inodes).first(std::min<std::size_t>(count, created_.inodes.size()))) {
    if (note != 0) files_[note.exchange(0)] = {};
  }
  return created_.count - std::exchange(notes_taken_, count) <= created_.inodes.size();
}

Amount SharedFiles::bytes() {
  // Passing over one of the others' files takes about 0.5 µs, and may take a 400th of the time.
  constexpr double seconds_per_other_file = 200e-6;
  if (now() < next_listing_) return std::nullopt;
  const time_t previous_call = std::exchange(last_call_, time(nullptr));
  if (created_.count == 0) return std::nullopt;
  const bool complete = take_notes();
  if (complete && files_.empty()) return 0;

  constexpr double block_bytes = 512;
  double total = 0;
  bool certain = true;
  double other_files = 0;
  std::set<Inode> counted;  // A file may have several names.
  for_each_file(probe::CreatedFiles::folder, created_.in_subfolders, [&](int folder, const dirent& entry) {
    const auto inode = static_cast<Inode>(entry.d_ino);
    struct stat status{};
    other_files += files_.contains(inode) ? 0 : 1;
    if ((complete && !files_.contains(inode)) || fstatat(folder, entry.d_name, &status, 0) != 0) return;
    if (!files_.contains(inode) && status.st_ctime < previous_call) return;
    certain &= files_.try_emplace(inode, File{.certain = false}).first->second.certain;
    if (counted.insert(inode).second) total += static_cast<double>(status.st_blocks) * block_bytes;
  });
  next_listing_ = now() + other_files * seconds_per_other_file;

  // A file is forgotten only after two misses, because one listing may miss a file that is being renamed.
  for (auto& [inode, file] : files_) file.times_missed = counted.contains(inode) ? 0 : file.times_missed + 1;
  std::erase_if(files_, [](const auto& entry) { return entry.second.times_missed > 1; });
  return certain ? Amount(total) : std::nullopt;
}

}  // namespace memslope
