#pragma once

#include "suite/matrix.h"
#include "suite/python.h"

namespace memslope {

// MEMSLOPE_STAND_IN=1 asks for CUDA cells to run on the stand-in runtime.
bool rehearsal_is_wanted();

// The caller's variables that change memory use and reach no cell.
Strings dropped_variables(const Facts& passed_on);

// What one platform's cells run in, and what libtorch says of itself there.
class PlatformSetup {
 public:
  using PythonFinder = std::function<std::optional<Python>()>;

  // Throws if libtorch does not work.
  PlatformSetup(Platform platform, int threads, const Facts& chosen_variables,
                const PythonFinder& find_python = python_for_cases);

  // Without limits, and with no command but Python's. The variant's variables take precedence over all
  // others.
  [[nodiscard]] Plan plan(Facts variant_variables) const;

  // As far as it is known before a cell runs.
  [[nodiscard]] const Facts& environment() const { return environment_; }

  // Nothing if cells can run.
  [[nodiscard]] const std::optional<Obstacle>& obstacle() const { return obstacle_; }

  // A PyTorch without c10's CPU allocator has its tensors counted as heap.
  [[nodiscard]] bool counts_tensors() const { return !environment_.contains("no_tensor_hook"); }

  [[nodiscard]] const std::string& gpu_uuid() const { return gpu_uuid_; }

  // At this moment, since others may use the GPU too.
  [[nodiscard]] double free_device_memory() const;

 private:
  [[nodiscard]] Facts describe_libtorch() const;
  void set_up_python(Device device, const PythonFinder& find_python);

  Plan plan_;
  Facts environment_;
  std::string gpu_uuid_;
  std::optional<Obstacle> obstacle_;
};

}  // namespace memslope
