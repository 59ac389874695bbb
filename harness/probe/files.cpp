// Notes two kinds of file: Python modules, which tell start-up from work, and new files in /dev/shm, which
// take memory with no process holding them.
#undef _FORTIFY_SOURCE  // it defines open inline
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "probe/address_table.h"
#include "probe/lookup.h"

using namespace memslope::probe;

namespace {

using Open = int(const char*, int, ...);
using OpenAt = int(int, const char*, int, ...);
constinit Next<Open> next_open("open");
constinit Next<Open> next_open64("open64");
constinit Next<OpenAt> next_openat("openat");
constinit Next<OpenAt> next_openat64("openat64");
constinit Next<FILE*(const char*, const char*)> next_fopen("fopen");
constinit Next<FILE*(const char*, const char*)> next_fopen64("fopen64");
constinit Next<int(char*, int, int)> next_mkostemps("mkostemps");

__attribute__((constructor)) void find_originals() {
  next_open.get();
  next_open64.get();
  next_openat.get();
  next_openat64.get();
  next_fopen.get();
  next_fopen64.get();
  next_mkostemps.get();
}

void note_module(std::string_view path) {
  static constinit AddressTable seen;
  if (!path.ends_with(".pyc") && !path.ends_with(".py")) return;
  std::uintptr_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char letter : path) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  notice_fork();
  if (seen.find(hash) == 0 && seen.insert(hash, 1, process_state->probe_bytes))
    ++process_state->python_files_opened;
}

bool is_directly_in_shm(std::string_view path) {
  const std::string_view folder = CreatedFiles::folder;
  return path.starts_with(folder) && path.rfind('/') == folder.size();
}

int note_created(int file, const char* path) {
  if (file < 0 || shared_state == nullptr) return file;
  const KeptErrno kept;
  struct stat status{};
  struct stat folder{};
  if (fstat(file, &status) != 0 || stat(CreatedFiles::folder, &folder) != 0 || status.st_dev != folder.st_dev)
    return file;
  CreatedFiles& created = shared_state->created_files;
  if (!is_directly_in_shm(path)) created.in_subfolders = true;
  created.inodes[created.count++ % created.inodes.size()] = static_cast<CreatedFiles::Inode>(status.st_ino);
  return file;
}

bool is_temporary(int flags) { return (flags & O_TMPFILE) == O_TMPFILE; }

bool would_create(int folder, const char* path, int flags) {
  if ((flags & O_CREAT) == 0) return is_temporary(flags);
  const KeptErrno kept;
  return (flags & O_EXCL) != 0 || faccessat(folder, path, F_OK, 0) != 0;
}

template <typename Call>
int open_noted(int folder, const char* path, int flags, Call call) {
  const bool creates = would_create(folder, path, flags);
  const int file = call();
  if (file >= 0) note_module(path);
  return creates ? note_created(file, path) : file;
}

FILE* open_stream(FILE* (*open)(const char*, const char*), const char* path, const char* mode) {
  const bool creates = would_create(AT_FDCWD, path, *mode == 'r' ? 0 : O_CREAT);
  FILE* const stream = open(path, mode);
  if (creates && stream != nullptr) note_created(fileno(stream), path);
  return stream;
}

}  // namespace

#define MEMSLOPE_OPEN(name, folder, ...)                                                        \
  va_list rest;                                                                                 \
  va_start(rest, flags);                                                                        \
  const mode_t mode = (flags & O_CREAT) != 0 || is_temporary(flags) ? va_arg(rest, mode_t) : 0; \
  va_end(rest);                                                                                 \
  return open_noted(folder, path, flags, [=] { return next_##name.get()(__VA_ARGS__, flags, mode); })

#pragma GCC visibility push(default)
extern "C" {

int open(const char* path, int flags, ...) { MEMSLOPE_OPEN(open, AT_FDCWD, path); }
int open64(const char* path, int flags, ...) { MEMSLOPE_OPEN(open64, AT_FDCWD, path); }
int openat(int folder, const char* path, int flags, ...) { MEMSLOPE_OPEN(openat, folder, folder, path); }
int openat64(int folder, const char* path, int flags, ...) { MEMSLOPE_OPEN(openat64, folder, folder, path); }
int creat(const char* path, mode_t mode) { return open(path, O_CREAT | O_WRONLY | O_TRUNC, mode); }
int creat64(const char* path, mode_t mode) { return open64(path, O_CREAT | O_WRONLY | O_TRUNC, mode); }

FILE* fopen(const char* path, const char* mode) { return open_stream(next_fopen.get(), path, mode); }
FILE* fopen64(const char* path, const char* mode) { return open_stream(next_fopen64.get(), path, mode); }

int mkstemp(char* path) { return mkostemps(path, 0, 0); }
int mkstemp64(char* path) { return mkostemps(path, 0, O_LARGEFILE); }
int mkostemp(char* path, int flags) { return mkostemps(path, 0, flags); }
int mkostemp64(char* path, int flags) { return mkostemps(path, 0, flags | O_LARGEFILE); }
int mkstemps(char* path, int suffix) { return mkostemps(path, suffix, 0); }
int mkstemps64(char* path, int suffix) { return mkostemps(path, suffix, O_LARGEFILE); }
int mkostemps64(char* path, int suffix, int flags) { return mkostemps(path, suffix, flags | O_LARGEFILE); }
int mkostemps(char* path, int suffix, int flags) {
  return note_created(next_mkostemps.get()(path, suffix, flags), path);
}

int shm_open(const char* name, int flags, mode_t mode) {
  // Before glibc 2.34 it is in librt, which may be loaded locally or not at all.
  static constinit Next<int(const char*, int, mode_t), find_anywhere> next("shm_open");
  auto* const open = next.get();
  if (open == nullptr) {
    errno = ENOSYS;
    return -1;
  }
  std::array<char, 512> path{};
  std::snprintf(path.data(), path.size(), "%s/%s", CreatedFiles::folder, name + std::strspn(name, "/"));
  return open_noted(AT_FDCWD, path.data(), flags, [=] { return open(name, flags, mode); });
}

}  // extern "C"
#pragma GCC visibility pop
