#pragma once

#include <chrono>

#include "model/time.h"

namespace muster {

inline Time WallTime() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

}  // namespace muster
