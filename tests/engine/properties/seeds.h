#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace muster::properties {

// The seeds that a test runs: MUSTER_SEEDS of them, from MUSTER_FIRST_SEED.
struct Seeds {
  // Unoptimised and under sanitizers a seed takes some thirty times as long, so such a build divides their number.
#ifdef NDEBUG
  static constexpr uint64_t kDivisor = 1;
#else
  static constexpr uint64_t kDivisor = 15;
#endif

  explicit Seeds(uint64_t full_count)
      : first(FromEnvironment("MUSTER_FIRST_SEED", 1)),
        count(FromEnvironment("MUSTER_SEEDS", full_count / kDivisor)),
        full(count >= full_count) {}

  uint64_t first;
  uint64_t count;
  bool full;  // There are enough of them to judge how often something happens.

 private:
  static uint64_t FromEnvironment(const char* name, uint64_t otherwise) {
    const char* value = std::getenv(name);
    return value ? std::stoull(value) : otherwise;
  }
};

}  // namespace muster::properties
