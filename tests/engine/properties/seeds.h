#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace muster::properties {

// The seeds that a test runs: MUSTER_SEEDS of them, from MUSTER_FIRST_SEED.
struct Seeds {
  explicit Seeds(uint64_t usual_count)
      : first(FromEnvironment("MUSTER_FIRST_SEED", 1)), count(FromEnvironment("MUSTER_SEEDS", usual_count)) {}

  uint64_t first;
  uint64_t count;

 private:
  static uint64_t FromEnvironment(const char* name, uint64_t otherwise) {
    const char* value = std::getenv(name);
    return value ? std::stoull(value) : otherwise;
  }
};

}  // namespace muster::properties
