// Weighs a Python process's objects by the names that keep them. The probe loads this library in a copy of
// that process, which has one thread, holds the GIL, and has no open file but the result.
#include <unistd.h>

#include "census/confinement.h"
#include "census/roots.h"

namespace memslope::census {
namespace {

std::string take_census(bool deep) {
  forbid_python_code();
  const Object* const newest = PyList_New(0);
  static Walk walk;  // the copy ends without freeing it
  disable_torch_functions(walk.modules.named("torch._C").variables);
  add_users_variables(walk);
  if (deep) {
    add_libraries(walk);
    add_unreached(walk, newest);
  }
  const Uses uses = walk.weigh_blocks();
  return to_json_text(walk.top, uses);
}

}  // namespace

// Only a deep census goes beyond what the user's variables and the running functions reach.
extern "C" __attribute__((visibility("default"))) void memslope_take_census(bool deep, int result) {
  layout = probe::layout_for(Py_GetVersion());
  const std::string text = confine(result) ? take_census(deep) : std::string(unconfined_census);
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = write(result, rest.data(), rest.size());
    if (written <= 0) return;
    rest.remove_prefix(written);
  }
}

}  // namespace memslope::census
