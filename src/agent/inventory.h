#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/sources/source.h"
#include "agent/status.h"
#include "health/monitor.h"

namespace muster {

// Every GPU that a node has had, joined on UUID with each new reading and its verdict. Does no I/O.
class Inventory {
 public:
  explicit Inventory(const HealthPolicy& policy) : monitor_(policy), idle_after_(policy.throttle_window / 2) {}

  // Before any reading.
  void Restore(const std::vector<GpuStatus>& published);
  void Update(Time now, const Reading& reading);
  // There was no reading. Verdicts stand, but who uses a GPU and whether it idles are no longer known.
  void GoBlind();
  // Ends a quarantine by hand; a lost GPU is forgotten. False if there is no such GPU.
  bool Release(Time now, const std::string& uuid);

  // In the order in which they were first seen.
  std::vector<GpuStatus> Statuses() const;
  HealthMonitor& monitor() { return monitor_; }

 private:
  struct Entry {
    Gpu gpu;
    std::string bus_id;
    std::optional<Time> quiet_since;

    void ForgetUse();
  };

  void Merge(Time now, const GpuReading& reading);
  void Forget(const std::string& uuid);
  Entry* Find(const std::string& uuid);

  HealthMonitor monitor_;
  // Shorter pauses are not published, or a GPU that serves requests would cause a write with every sample.
  Duration idle_after_;
  std::vector<Entry> entries_;
};

}  // namespace muster
