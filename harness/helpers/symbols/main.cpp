// Resolves native addresses to source frames for collect/symbols.h. It is a separate process, so that a crash
// on broken debug information cannot lose the report.
//
// A question is an address and a library. The answer is the line, file and function of each frame that is
// inlined there, innermost first, and then an empty field. Each field ends in a zero byte. A question without
// a library makes this program restart itself to give its memory back.
#include <unistd.h>

#include <cpptrace/basic.hpp>
#include <cpptrace/utils.hpp>
#include <fstream>
#include <iostream>

int main(int /*count*/, char** arguments) try {
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  for (std::string address, library;
       std::getline(std::cin, address, '\0') && std::getline(std::cin, library, '\0');) {
    if (library.empty()) {
      std::cout << '\0' << std::flush;
      return execv("/proc/self/exe", arguments);
    }
    const cpptrace::frame_ptr place = std::stoull(address);
    for (const auto& frame : cpptrace::object_trace{{{place, place, library}}}.resolve())
      std::cout << frame.line.value_or(0) << '\0' << frame.filename << '\0'
                << cpptrace::prune_symbol(frame.symbol) << '\0';
    std::cout << '\0' << std::flush;
  }
  return 0;
} catch (const std::exception&) {
  return 1;
}
