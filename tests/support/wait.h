#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>

#include "model/time.h"

namespace muster {

inline Time WallTime() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

// Generous, since it is reached only by a test that fails.
inline constexpr std::chrono::seconds kPatience{60};

// Polls, ever more slowly, until `done` is true. Throws, naming `what`, if it is still false after `limit`.
inline void WaitUntil(const std::string& what, const std::function<bool()>& done,
                      std::chrono::seconds limit = kPatience) {
  using std::chrono::milliseconds;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (milliseconds pause{10}; !done(); pause = std::min(pause * 3 / 2, milliseconds(200))) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("timed out waiting until " + what);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace muster
