#include "census/modules.h"

namespace memslope::census {

std::string_view file_of(Object* variables) { return text_of(entry_of(variables, "__file__")); }

Modules::Modules() {
  for_each_entry(PyImport_GetModuleDict(), [&](Object* name, Object* module) {
    if (!is_a(module, PyModule_Type) || text_of(name).empty()) return;
    indices_[text_of(name)] = all_.size();
    all_.push_back({text_of(name), module, PyModule_GetDict(module), false});
  });
  const std::string_view os = file_of(named("os").variables);
  standard_library_ = os.substr(0, os.rfind('/') + 1);
  for (Module& module : all_) module.is_users = are_users(module.variables);
}

bool Modules::are_users(Object* variables) const {
  const std::string_view file = file_of(variables);
  const bool is_installed =
      file.starts_with(standard_library_) || file.find("-packages/") != std::string_view::npos;
  return text_of(entry_of(variables, "__name__")) == "__main__" || (file.starts_with('/') && !is_installed);
}

}  // namespace memslope::census
