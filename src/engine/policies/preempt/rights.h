#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"

namespace muster {

// What one waiting gang may take from others, as things stood before any victim was chosen.
class PreemptionRights {
 public:
  enum class Right : uint8_t { kNone, kByPriority, kByShare, kByGuarantee };
  // What the gang's queue may do to another.
  struct Standing {
    const QueueNode* guarantor = nullptr;  // On its own side, the queue whose guarantee has room for the gang.
    const QueueNode* other_side = nullptr;
    bool reclaimable = true;
    bool last_resort = false;  // Its own side has borrowed too, and should be the one to give back.
    bool deserves_more = false;
    bool by_share = false;  // `preemption.fairShare` decides between the two.
    const QueueNode* own_side = nullptr;
    double own_share = 0;  // The GPUs of its own side, with the gang, for each unit of weight.
  };

  PreemptionRights(const Cluster& cluster, const Gang& gang, const Quota& quota);

  // Whether it could have a right to other queues' work whatever its priority. O(depth).
  static bool MayReclaim(const Cluster& cluster, const Gang& gang, const Quota& quota);

  // Over work, or a hold, of this queue and priority.
  Right Over(const QueueNode& queue, int32_t priority) const;
  // Requires: it is not the gang's own queue.
  const Standing& With(const QueueNode& queue) const { return standings_.at(&queue); }
  bool IsLastResort(const QueueNode& queue) const { return &queue != gang_.queue && With(queue).last_resort; }
  // Whether another queue, as it now stands, has borrowed what would be taken from it.
  bool StillOwed(const QueueNode& queue, const Quota& taken) const;

 private:
  const QueueTree& queues_;
  const Gang& gang_;
  ResourceId gpu_;  // The accelerator whose shares are compared.
  boost::unordered_flat_map<const QueueNode*, Standing> standings_;
};

}  // namespace muster
