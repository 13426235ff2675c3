#include "kube/backoff.h"

#include <algorithm>
#include <random>

namespace muster {

std::chrono::milliseconds Jittered(std::chrono::milliseconds delay) {
  thread_local std::minstd_rand random(std::random_device{}());
  return delay + std::chrono::milliseconds(random() % (delay.count() / 2 + 1));
}

std::chrono::milliseconds BackoffAfter(int failures, std::chrono::milliseconds longest) {
  return Jittered(std::min(longest, std::chrono::milliseconds(100 << std::clamp(failures - 1, 0, 20))));
}

}  // namespace muster
