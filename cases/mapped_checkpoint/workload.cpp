#include <ATen/core/Tensor.h>
#include <ATen/ops/from_file.h>
#include <ATen/ops/ones.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "workload/run.h"

namespace {

// A path to a new, empty file. It is in no folder, so it goes with the process, however that ends.
std::string nameless_file() {
  std::string name = std::filesystem::temp_directory_path() / "memslope-checkpoint-XXXXXX";
  const int descriptor = mkstemp(name.data());
  TORCH_CHECK(descriptor >= 0, "cannot create ", name);
  std::filesystem::remove(name);
  return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace

void memslope::workload(Run& run) {
  constexpr int64_t count = 64;
  constexpr int64_t side = 512;

  const std::string path = nameless_file();
  {
    const auto entry = at::ones({side, side});
    std::ofstream file(path, std::ios::binary);
    for (int64_t index = 0; index < count; ++index)
      file.write(static_cast<const char*>(entry.const_data_ptr()), entry.nbytes());
    TORCH_CHECK(file.flush(), "cannot write the checkpoint to the temporary folder");
  }

  // As torch.load(mmap=True) does: one private mapping of the whole file, of which each tensor is a part.
  const auto load = [&] {
    return at::from_file(path, /*shared=*/false, count * side * side, at::kFloat).view({count, side, side});
  };

  auto checkpoint = load();
  while (run.next_step()) {
    const auto entry = checkpoint[run.step() % count];
    if (run.is("in_place")) {
      entry.add_(1);
    } else {
      entry.add(1);
    }
    if (run.is("map_again")) checkpoint = load();
  }
}
