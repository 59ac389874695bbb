#include "suite/python.h"

#include <array>
#include <climits>
#include <cstdio>

#include "os/host.h"
#include "os/variables.h"

namespace memslope {
namespace {

// It runs in the caller's environment and on the caller's terminal, since it may have to download.
Path program_printed_by(const Path& set_up) {
  // NOLINTNEXTLINE(bugprone-command-processor): the build's own script, quoted
  FILE* const output = popen(shell_line({set_up}).c_str(), "r");
  if (output == nullptr) throw_errno("cannot run " + set_up.string());
  std::array<char, PATH_MAX> line{};
  const bool printed = std::fgets(line.data(), line.size(), output) != nullptr;
  pclose(output);
  if (!printed) throw std::runtime_error("the pinned Python could not be set up");
  return trim(line.data());
}

}  // namespace

std::optional<Python> python_for_cases() {
  const Facts inherited = inherited_variables();
  const Facts users_variables = {{"PYTHONPATH", lookup(inherited, "PYTHONPATH")}};
  if (const Path chosen = lookup(inherited, "MEMSLOPE_PYTHON"); !chosen.empty())
    return Python{chosen, users_variables};
  const Path set_up = installation() / "lib/memslope/set-up-python";
  if (!exists(set_up)) return std::nullopt;
  if (has(Strings{"", "no", "wheel"}, lookup(machine_facts(), "pinned")))
    return Python{program_printed_by(set_up), users_variables};
  return Python{program_printed_by(set_up), {{"PYTHONNOUSERSITE", "1"}}, true};
}

}  // namespace memslope
