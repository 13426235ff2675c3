#pragma once

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "engine/explain/inspector.h"
#include "model/usage.h"

namespace muster {

// The engine's state as gauges, after those of `rest`. They are replaced as a whole, so a deleted queue leaves no
// series behind and a scrape never waits for the engine. It may be collected from any thread.
class ClusterGauges : public prometheus::Collectable {
 public:
  explicit ClusterGauges(std::shared_ptr<const prometheus::Collectable> rest) : rest_(std::move(rest)) {}

  // Returns when they go out of date even if nothing happens.
  Time Read(const Inspector& inspector, const UsageTotals& usage);
  void Clear();
  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  std::shared_ptr<const prometheus::Collectable> rest_;
  mutable std::mutex mutex_;
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace muster
