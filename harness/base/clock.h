#pragma once

#include <array>
#include <chrono>
#include <ctime>
#include <string>

namespace memslope {

// Seconds since an arbitrary moment.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// "2026-03-01T02:17:00Z"
inline std::string utc_now() {
  const std::time_t time = std::time(nullptr);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", std::gmtime(&time));
  return text.data();
}

}  // namespace memslope
