#include "testing/support/sandbox.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

namespace memslope {

namespace fs = std::filesystem;

Sandbox::Sandbox() {
  std::string name = fs::temp_directory_path() / "memslope-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot create " + name);
  path_ = name;
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

void Sandbox::write(const Path& file, std::string_view content) const {
  create_directories((path_ / file).parent_path());
  write_atomically(path_ / file, content);
}

Outcome Sandbox::shell(const std::string& script) const {
  write("script.sh", fmt::format("cd {}\nmemslope={}\nplanted={}\n{}\n", shell_line({path_}),
                                 shell_line({program_}), shell_line({test_program("planted")}), script));
  const auto line =
      fmt::format("bash {0}/script.sh </dev/null >{0}/stdout 2>{0}/stderr", shell_line({path_}));
  const int status =
      std::system(line.c_str());  // NOLINT(bugprone-command-processor): the tests are shell scripts
  return {WEXITSTATUS(status), try_read(path_ / "stdout").value_or(""),
          try_read(path_ / "stderr").value_or("")};
}

void Sandbox::add_case(const std::string& id, const std::string& script, const std::string& rows,
                       const std::string& cuda_rows) {
  const Path copy = path_ / "a copy";
  if (!exists(copy)) {
    for (const char* file : {"bin/memslope", "lib/memslope/libmemslope-probe.so"}) {
      create_directories((copy / file).parent_path());
      copy_file(installation() / file, copy / file);
    }
    program_ = copy / "bin/memslope";
  }
  // The symptom needs a variant that has it and one that lacks it. No test selects their allocator.
  write(copy / "share/memslope/cases" / id / "case.toml",
        manifest_with(fmt::format(R"(
      [symptom]
      saw = 's'
      cpu = {{ series = 'heap', slope.min = 1000 }}
      cuda = {{ series = 'heap', slope.min = 1000 }}
      {} = {{}}
      [[variant]]
      name = 'reported'
      role = 'fault'
      summary = 's'
      cpu = [{}]
      cuda = [{}]
      [[variant]]
      name = 'planted'
      role = 'fault'
      planted = true
      summary = 's'
      allocators = ['tcmalloc']
      cpu = []
      [[variant]]
      name = 'twin'
      role = 'remedy'
      summary = 's'
      allocators = ['tcmalloc']
      cpu = [])",
                                  rows.find("growing") != std::string::npos ? "shows" : "absent", rows,
                                  cuda_rows)));
  write_script(copy / "lib/memslope/cases" / id, script);
}

void Sandbox::add_describe(const std::string& script) const {
  write_script(path_ / "a copy/lib/memslope/describe", script);
}

void Sandbox::write_script(const Path& file, const std::string& script) const {
  write(file, fmt::format("#!/bin/bash\ncd {}\nplanted={}\n{}\n", shell_line({path_}),
                          shell_line({test_program("planted")}), script));
  permissions(file, fs::perms::owner_all);
}

Path python_with_torch() {
  const char* chosen = std::getenv("MEMSLOPE_PYTHON");
  const Path python = chosen != nullptr ? chosen : installation() / "tools/bin/python";
  return exists(python) ? python : Path();
}

std::string manifest_with(const std::string& variants) {
  return "title = 't'\nsource = 's'\nquestion = 'q'\nanswer = 'a'\nfidelity = 'faithful'\nport = 'p'\n"
         "quick = { scale = 'small', steps = 100 }\nfull = { scale = 'large' }\n" +
         variants;
}

Series line_series(double slope, double least_rise) {
  Points points;
  for (int step = 0; step < 100; ++step)
    points.push_back({static_cast<double>(step), 100 * mebibyte + slope * step});
  return make_series(points, Unit::bytes, least_rise);
}

}  // namespace memslope
