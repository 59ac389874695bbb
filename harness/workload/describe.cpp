// Prints what the linked libtorch says about itself and the GPU, as NAME=VALUE lines.
#include <ATen/Context.h>
#include <ATen/Version.h>
#include <dlfcn.h>
#include <torch/version.h>

#include <filesystem>
#include <iostream>

#include "workload/device.h"
#include "workload/driver.h"

namespace {

// Prints the word or version that follows the first of the labels that is in the text.
void print_after(const char* name, const std::string& text, std::initializer_list<std::string> labels) {
  for (const std::string& label : labels) {
    const auto at = text.find(label);
    if (at == std::string::npos) continue;
    const auto begin = at + label.size();
    const auto end = text.find_first_of(" ,-\n", begin);
    // A compiler's name is part of the fact.
    const std::string compiler = label.starts_with("- ") ? label.substr(2) : "";
    if (end != begin) std::cout << name << '=' << compiler << text.substr(begin, end - begin) << '\n';
    return;
  }
}

void describe() {
  const std::string build = at::show_config();
  std::cout << "libtorch=" << TORCH_VERSION << '\n';
  print_after("libtorch_compiler", build, {"- GCC ", "- clang "});
  print_after("libtorch_build_type", build, {"BUILD_TYPE="});
  print_after("libtorch_commit", build, {"COMMIT_SHA="});
  print_after("libtorch_cuda", build, {"CUDA_VERSION="});
  print_after("libtorch_cudnn", build, {"CUDNN_VERSION="});
  print_after("cpu_capability", build, {"CPU capability usage: "});
  print_after("onednn", build, {"MKL-DNN v", "oneDNN v"});
  print_after("blas", build, {"BLAS_INFO="});
  print_after("mkl", build, {"Math Kernel Library Version "});
  std::cout << "compiler=" << __VERSION__ << '\n';
  if (Dl_info c10{}; dladdr(dlsym(RTLD_DEFAULT, "_ZN3c108free_cpuEPv"), &c10) != 0) {
    std::cout << "libtorch_folder="
              << std::filesystem::canonical(c10.dli_fname).parent_path().parent_path().string() << '\n';
  }
  if (Dl_info openmp{}; dladdr(dlsym(RTLD_DEFAULT, "omp_get_max_threads"), &openmp) != 0) {
    std::cout << "openmp=" << std::filesystem::canonical(openmp.dli_fname).filename().string() << '\n';
  }
  if (const std::string reason = memslope::why_no_cuda(); !reason.empty()) {
    std::cout << "gpu=none\nno_cuda=" << reason << '\n';
  } else {
    std::cout << "gpu_free=" << memslope::free_device_memory() << "\ngpu=" << memslope::gpu_name()
              << "\ngpu_uuid=" << memslope::gpu_uuid() << '\n';
  }
}

}  // namespace

int main() {
  try {
    describe();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
