#include "collect/shared_files.h"

#include <dirent.h>
#include <sys/stat.h>

#include <functional>
#include <set>

namespace memslope {
namespace {

double bytes_of(const struct stat& status) { return 512 * static_cast<double>(status.st_blocks); }

void for_each_file(const Path& folder, bool with_subfolders,
                   const std::function<void(const Path&, const dirent&)>& visit) {
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(opendir(folder.c_str()));
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (entry->d_type == DT_REG) visit(folder, *entry);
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

// Returns nothing unless every file is where it was. This spares a listing, which is slow where others have
// left thousands of files.
Amount SharedFiles::bytes_at_known_paths() const {
  double total = 0;
  for (const auto& [inode, file] : files_) {
    struct stat status{};
    if (!file.certain || stat(file.path.c_str(), &status) != 0 || static_cast<Inode>(status.st_ino) != inode)
      return std::nullopt;
    total += bytes_of(status);
  }
  return total;
}

Amount SharedFiles::bytes() {
  const time_t previous_call = std::exchange(last_call_, time(nullptr));
  if (created_.count == 0) return std::nullopt;
  const bool complete = take_notes();
  if (const Amount known = complete ? bytes_at_known_paths() : std::nullopt) return known;

  double total = 0;
  bool certain = true;
  std::set<Inode> counted;  // A file may have several names.
  for_each_file(
      probe::CreatedFiles::folder, created_.in_subfolders, [&](const Path& folder, const dirent& entry) {
        const auto inode = static_cast<Inode>(entry.d_ino);
        if (complete && !files_.contains(inode)) return;
        const Path path = folder / entry.d_name;
        struct stat status{};
        if (stat(path.c_str(), &status) != 0 || (!files_.contains(inode) && status.st_ctime < previous_call))
          return;
        File& file = files_.try_emplace(inode, File{.certain = false}).first->second;
        file.path = path;
        certain &= file.certain;
        if (counted.insert(inode).second) total += bytes_of(status);
      });

  // A file is forgotten only after two misses, because one listing may miss a file that is being renamed.
  for (auto& [inode, file] : files_) file.times_missed = counted.contains(inode) ? 0 : file.times_missed + 1;
  std::erase_if(files_, [](const auto& entry) { return entry.second.times_missed > 1; });
  return certain ? Amount(total) : std::nullopt;
}

}  // namespace memslope
