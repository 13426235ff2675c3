#pragma once

#include <deque>
#include <optional>

#include "health/sample.h"
#include "model/time.h"

namespace muster {

// How much of a stretch of time a GPU spent throttled.
struct Throttling {
  Duration time{};
  int samples = 0;
  int of_samples = 0;
  uint64_t events = 0;
};

// Means over a stretch in which a GPU was under load throughout.
struct LoadedSpell {
  double utilization = 0;
  std::optional<double> temperature, headroom, power, clock;
  uint64_t clock_events = 0;
};

// One GPU's recent samples. Each stands for the time since the one before, unless that is longer than `max_gap`:
// nothing is known about such a gap. Queries cost O(samples kept).
class SampleHistory {
 public:
  SampleHistory(Duration keep, Duration max_gap) : keep_(keep), max_gap_(max_gap) {}

  // Returns the time that the sample stands for.
  Duration Add(Time now, const GpuSample& sample);
  void Clear() { entries_.clear(); }

  // Requires: a sample was added.
  const GpuSample& latest() const { return entries_.back().sample; }
  bool empty() const { return entries_.empty(); }

  // Both cover (from, to].
  Throttling ThrottlingIn(Time from, Time to) const;
  std::optional<LoadedSpell> LoadIn(Time from, Time to) const;

 private:
  struct Entry {
    Time time;
    Duration covers;
    GpuSample sample;
  };

  Duration keep_;
  Duration max_gap_;
  std::deque<Entry> entries_;
};

}  // namespace muster
