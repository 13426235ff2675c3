#pragma once

#include <chrono>

namespace muster {

// Between `delay` and one and a half times it, so that clients do not act in step.
std::chrono::milliseconds Jittered(std::chrono::milliseconds delay);

// The jittered wait after this many failures in a row: 100 ms after the first, doubling up to `longest`.
std::chrono::milliseconds BackoffAfter(int failures, std::chrono::milliseconds longest);

}  // namespace muster
