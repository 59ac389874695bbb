// The Python that a hunt runs in.
#pragma once

#include "suite/platform_setup.h"

namespace memslope {

// A folder for whatever the subjects write, which goes with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

struct Target {
  Plan python;  // It starts in the scratch folder, with a cell's variables.
  Facts environment;
};

// With no `program` it is $PYTHON, or else the cases' Python, or else python3. Throws if that has no torch,
// or not the device.
Target find_target(std::string program, Device device, const ScratchFolder& scratch);

}  // namespace memslope
