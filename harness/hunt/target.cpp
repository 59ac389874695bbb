#include "hunt/target.h"

#include "os/variables.h"

namespace memslope {
namespace {

Python python_named(const std::string& program) {
  const Facts inherited = inherited_variables();
  const std::string chosen = program.empty() ? lookup(inherited, "PYTHON") : program;
  const Python users{chosen.empty() ? "python3" : chosen, {{"PYTHONPATH", lookup(inherited, "PYTHONPATH")}}};
  Python python = chosen.empty() ? python_for_cases().value_or(users) : users;

  // Relative paths would mean something else in the scratch folder.
  if (python.program.has_parent_path()) python.program = absolute(python.program);
  Strings folders = {installation() / "share/memslope/python"};
  for (const auto folder : split(python.variables["PYTHONPATH"], ':')) {
    if (!folder.empty()) folders.push_back(absolute(Path(folder)));
  }
  python.variables["PYTHONPATH"] = join(folders, ":");
  return python;
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "memslope-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot create " + name);
  path_ = absolute(Path(name));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

Target find_target(std::string program, Device device, const ScratchFolder& scratch) {
  const Python python = python_named(program);
  program = python.program;
  const PlatformSetup setup({device, true}, 1, {}, [&] { return Python(python); });
  if (setup.obstacle())
    throw InputError("cannot hunt with " + program + ": " + std::string(trim(setup.obstacle()->detail)));
  if (compare_versions(setup.environment().at("python"), "3.10") < 0)
    throw InputError("cannot hunt with " + program + ": it needs Python 3.10 or later");
  Target target{setup.plan({{"TMPDIR", scratch.path()}, {"MPLBACKEND", "agg"}}), setup.environment()};
  target.python.folder = scratch.path();
  return target;
}

}  // namespace memslope
