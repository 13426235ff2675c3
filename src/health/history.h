#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "health/sample.h"
#include "model/time.h"

namespace muster {

// How much of a stretch of time a GPU spent throttled.
struct Throttling {
  Duration time{};
  int samples = 0;  // Without repeats.
  int of_samples = 0;
  uint64_t events = 0;
};

// Means over a stretch in which a GPU was under load throughout.
struct LoadedSpell {
  double utilization = 0;
  std::optional<double> temperature, headroom, power, clock;
  uint64_t clock_events = 0;
};

// Means over a stretch, with its pauses.
struct GpuLoad {
  std::optional<double> utilization, power;
  std::optional<double> clock;  // Only while under load: an idle GPU lowers it.
};

// The time that a sample accounts for.
struct Coverage {
  Duration own{};
  Duration repeats{};  // Of the sample before.

  // How long something has lasted if this sample shows it, and it had lasted `streak` at the one before.
  Duration Extend(Duration streak) const { return streak + own + (streak > Duration{} ? repeats : Duration{}); }
};

// One GPU's recent samples. Each stands for the time since the one before, unless that is longer than `max_gap`:
// nothing is known about such a gap. Queries cost O(samples kept).
class SampleHistory {
 public:
  SampleHistory(Duration keep, Duration max_gap) : keep_(keep), max_gap_(max_gap) {}

  Coverage Add(Time now, const GpuSample& sample);
  // The latest sample was given again. That counts only once another follows, which shows that the source is alive.
  // Requires: a sample was added.
  void Repeat(Time now) { repeats_.push_back(now); }
  void Clear() {
    entries_.clear();
    repeats_.clear();
  }

  // Requires: a sample was added.
  const GpuSample& latest() const { return entries_.back().sample; }
  bool empty() const { return entries_.empty(); }

  // All cover (from, to].
  Throttling ThrottlingIn(Time from, Time to) const;
  std::optional<LoadedSpell> LoadIn(Time from, Time to) const;
  GpuLoad MeanLoadIn(Time from, Time to) const;

 private:
  struct Entry {
    Time time;
    Duration covers;
    GpuSample sample;
  };

  Duration Append(Time now, GpuSample sample, bool repeat);

  Duration keep_;
  Duration max_gap_;
  std::deque<Entry> entries_;
  std::vector<Time> repeats_;
};

}  // namespace muster
