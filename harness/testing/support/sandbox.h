// What tests of the built program share.
#pragma once

#include "base/files.h"
#include "record/record.h"

namespace memslope {

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

// A temporary folder in which commands run.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  [[nodiscard]] const Path& path() const { return path_; }
  void write(const Path& file, std::string_view content) const;

  // In the script, $memslope is the program and $planted the test program of that name.
  [[nodiscard]] Outcome shell(const std::string& script) const;
  [[nodiscard]] Outcome memslope(const Strings& arguments) const {
    return shell("\"$memslope\" " + shell_line(arguments));
  }

  // From then on the program is a copy in a folder with a space in its name, and has only the cases added
  // here. A case's workload is a shell script, and its manifest expects `rows` of the reported variant.
  // That has the symptom, a growing heap, if the rows speak of growth.
  void add_case(const std::string& id, const std::string& script,
                const std::string& rows = R"({ series = "heap", trend = "flat" })",
                const std::string& cuda_rows = R"({ series = "device_tensors", trend = "flat" })");

  // After add_case: a shell script that prints what libtorch would say of itself and the GPU.
  void add_describe(const std::string& script) const;

 private:
  void write_script(const Path& file, const std::string& script) const;

  Path path_;
  Path program_ = installation() / "bin/memslope";
};

inline Path test_program(const std::string& name) { return installation() / "tests" / name; }
inline Path source_file(const std::string& name) { return Path(MEMSLOPE_SOURCE) / name; }

// One that has torch; empty if there is none, for the reason `no_python`.
Path python_with_torch();
inline constexpr const char* no_python =
    "no Python with torch: run ci/test, or set MEMSLOPE_PYTHON to one's path";

// A manifest with the given variants and comparisons.
std::string manifest_with(const std::string& variants);

// 100 samples of a straight line from 100 MiB.
Series line_series(double slope, double least_rise = 0);

}  // namespace memslope
