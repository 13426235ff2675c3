#pragma once

#include <cstdint>
#include <vector>

#include "engine/base/ids.h"
#include "engine/gangs/member.h"
#include "engine/ledger/ledger.h"
#include "engine/quota/queue_tree.h"
#include "model/time.h"

namespace muster {

// The order in which victims go: an ended job's leftovers; holds before work; then by their queue's priority and their
// own; then spare members before whole gangs; and among equals, the least work lost.
enum class VictimKind : uint8_t { kHold, kSpare, kWhole };

int64_t VictimRank(VictimKind kind, const QueueNode& queue, int32_t priority, bool last_resort);
// When the member's work was last saved.
Time SavedAt(const Member& member);
// In thousandths of a GPU times milliseconds, which is exact, so that equal losses compare equal.
double WorkLost(int64_t gpu_milli, Time saved_at, Time now);
// Work with no GPU loses little, but more than none.
int64_t GpusAtStake(Ledger& ledger, const Member& member);

// For each node, the least that it could cost to evict from it. With these a search looks at a few nodes' pods, not
// all.
class VictimFloors {
 public:
  struct Floor {
    uint64_t revision = 0;
    int64_t rank = INT64_MAX;
    int32_t priority = INT32_MAX;
    bool has_leaving = false;
    Time saved_at;                 // The latest of any pod that might be evicted.
    int64_t free_after_drain = 0;  // In thousandths of a GPU, as is the next.
    int64_t evictable = 0;
    int64_t largest = 1;  // The most that one of those pods has.
  };

  explicit VictimFloors(Ledger& ledger) : ledger_(ledger) {}

  const Floor& On(NodeId node) {
    if (Index(node) >= floors_.size()) floors_.resize(ledger_.nodes().size());
    Floor& floor = floors_[Index(node)];
    return floor.revision == ledger_.revision(node) ? floor : floor = Measure(node);
  }

 private:
  Floor Measure(NodeId node) const;

  Ledger& ledger_;
  std::vector<Floor> floors_;
};

}  // namespace muster
