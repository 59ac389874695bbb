#include "os/variables.h"

#include <unistd.h>

namespace memslope {

Facts inherited_variables() {
  Facts variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (const auto equals = text.find('='); equals != std::string::npos) {
      variables[text.substr(0, equals)] = text.substr(equals + 1);
    }
  }
  return variables;
}

Facts tunables_in(const Facts& variables) {
  const Strings prefixes = {"malloc_",
                            "glibc_tunables",
                            "mimalloc_",
                            "tcmalloc_",
                            "onednn_",
                            "dnnl_",
                            "lru_cache_capacity",
                            "mkl_",
                            "omp_",
                            "kmp_",
                            "gomp_",
                            "thp_mem_alloc_enable",
                            "pytorch_",
                            "pythonmalloc",
                            "ld_preload",
                            "torch_",
                            "cuda_",
                            "cublas",
                            "cudnn_"};
  Facts tunables;
  for (const auto& variable : variables) {
    const std::string name = lowercase(variable.first);
    if (std::ranges::any_of(prefixes, [&](const auto& prefix) { return name.starts_with(prefix); }))
      tunables.insert(variable);
  }
  return tunables;
}

}  // namespace memslope
