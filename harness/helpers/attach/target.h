// Reads and writes another process's memory, and finds its functions.
#pragma once

#include <elf.h>
#include <unistd.h>

#include <stdexcept>
#include <vector>

#include "base/files.h"
#include "probe/range_set.h"

namespace memslope::attach {

// Says to the user why a process cannot be entered.
struct Refusal : std::runtime_error {
  explicit Refusal(const std::string& reason, bool may_pass = false)
      : runtime_error(reason), may_pass(may_pass) {}
  bool may_pass;  // A later try may succeed.
};

// Throws the reason why the kernel would not let us trace the process.
[[noreturn]] void refuse_for_permission(pid_t process);

class Target {
 public:
  // Throws a Refusal.
  explicit Target(pid_t process);

  [[nodiscard]] pid_t process() const { return process_; }

  // Gives zeros where there is nothing to read.
  template <typename Value>
  [[nodiscard]] Value at(std::uintptr_t address) const {
    Value value{};
    return pread(memory_.get(), &value, sizeof(value), static_cast<off_t>(address)) == sizeof(value)
               ? value
               : Value{};
  }
  bool write(std::uintptr_t address, std::span<const char> bytes) const;

  // These return a symbol's range, or an empty one. The first looks in the program itself, and in the
  // libraries whose names begin with `library`.
  [[nodiscard]] probe::Range find(std::string_view symbol, std::string_view library) const;
  [[nodiscard]] probe::Range find_in_glibc(std::string_view symbol) const;

  // Returns the address of that many unused bytes after the end of an object's code.
  [[nodiscard]] std::uintptr_t room_for_code(std::size_t size) const;

  // Returns whether code at that address may be holding a lock of malloc or of the loader.
  [[nodiscard]] bool may_hold_locks(std::uintptr_t address) const;
  [[nodiscard]] bool is_in_allocator(std::uintptr_t address) const;

  [[nodiscard]] bool is_loader_busy() const;

  // Returns whether this is a thread's own stack, with room to spare, and not a coroutine's or a handler's.
  [[nodiscard]] bool is_roomy_stack(std::uintptr_t pointer, std::uintptr_t thread_descriptor) const;

 private:
  struct Object {
    std::string name;
    std::uintptr_t bias = 0;
    std::uintptr_t dynamic = 0;
    probe::Range code;
    bool is_program = false;
  };

  [[nodiscard]] probe::Range find_in(const Object& object, std::string_view symbol) const;
  [[nodiscard]] const Object* object_at(std::uintptr_t address) const;

  pid_t process_;
  Descriptor memory_;
  std::vector<Object> objects_;
  probe::Range loader_state_;
};

}  // namespace memslope::attach
