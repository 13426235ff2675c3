#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/object_ref.h"
#include "model/time.h"

namespace muster {

inline constexpr std::string_view kHistoryKind = "muster.dev/History";

// What one scheduler has learnt that no other object shows. Only a scheduler that is starting reads it.
struct History {
  // How long the latest jobs of one sort ran, oldest first.
  struct Runs {
    uint64_t sort = 0;  // A hash, so that it shows nobody's name.
    std::vector<Duration> lengths;
    bool operator==(const Runs&) const = default;
  };
  // A job that was stopped at its time limit, and whose controller cannot be told to stop making pods.
  struct TimedOut {
    uint64_t job = 0;  // A hash.
    Duration limit{};
    bool operator==(const TimedOut&) const = default;
  };

  ObjectRef ref;
  std::vector<Runs> runs;  // In both, the least recently added to comes first.
  std::vector<TimedOut> timed_out;
  std::vector<uint64_t> marks;  // Hashes of objects' UIDs, each with something that the engine has seen of it.
};

}  // namespace muster
