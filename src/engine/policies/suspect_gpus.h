#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/policies/shared/gpu_reports.h"
#include "engine/policies/shared/move.h"

namespace muster {

// Moves a movable job off GPUs that are under suspicion, once sound ones are free for it. That also leaves those GPUs
// idle, so that their agent can test them.
class SuspectGpus {
 public:
  SuspectGpus(Cluster& cluster, const GpuReports& reports, Mover& mover)
      : cluster_(cluster), reports_(reports), mover_(mover) {}

  void NoteNews() { rest_until_ = {}, seen_changes_.reset(); }
  void Look();
  Time NextWake() const { return has_news() ? std::max(rest_until_, cluster_.now) : kNever; }

 private:
  bool has_news() const { return !reports_.suspected().empty() && seen_changes_ != cluster_.events.changes(); }
  // False if it is not permitted yet.
  bool TryMove(Move move, const std::vector<NodeId>& sound);
  bool IsSound(const Allocation& place) const;

  Cluster& cluster_;
  const GpuReports& reports_;
  Mover& mover_;
  std::optional<uint64_t> seen_changes_;
  Time rest_until_;
};

}  // namespace muster
