#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/time.h"

namespace muster {

// What flags and the config file can change about the engine's decisions.
struct Settings {
  std::vector<std::string> scheduler_names = {"muster"};
  LabelSelector node_pool;  // Pods go only to these nodes.

  // How long a gang that was never whole may stay partly bound, unless it names its own timeout.
  Duration gang_timeout = std::chrono::minutes(10);

  struct Holds {
    // How long a gang waits before capacity is held for it. Unset holds none.
    std::optional<Duration> starvation_delay = std::chrono::minutes(30);
    // How long a place is kept for members that have yet to be created.
    Duration late_members_timeout = std::chrono::minutes(30);
    bool taint_nodes = false;  // Shows holds to other schedulers.
  } holds;

  struct Preemption {
    enum class Mode : uint8_t { kOff, kExceptVolcano, kOn };
    Mode mode = Mode::kExceptVolcano;
    Duration min_runtime{0};  // Younger work is not displaced.
  } preemption;

  // A queue's past usage counts half as much after this long.
  Duration usage_half_life = std::chrono::hours(1);

  // Baselines for the simulator; `muster run` uses the defaults.
  enum class Packing : uint8_t { kMuster, kSpread, kBestFit, kFgd };
  Packing packing = Packing::kMuster;
  bool strict_fifo = false;  // The first gang that does not fit stops all behind it.

  // No further gang is placed while this many binds are unanswered, which keeps decisions fresh.
  int max_binds_in_flight = 256;
};

}  // namespace muster
