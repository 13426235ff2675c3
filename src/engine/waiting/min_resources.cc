#include "engine/waiting/min_resources.h"

#include "engine/gangs/lineup.h"

namespace muster {

std::optional<QuotaRefusal> MinResourcesRefusal(Cluster& cluster, Gang& gang) {
  const Quota& quota = gang.wait->min_resources;
  // A gang with a hold has passed, and work may have been evicted for it since.
  if (quota.empty() || gang.hold) return std::nullopt;
  if (const std::optional<QuotaRefusal> refusal = cluster.queues.Oversize(quota)) return refusal;
  Trial trial(cluster.ledger);
  QueueTrial queue_trial(cluster.queues);
  LiftOwnClaims(gang, trial, queue_trial);
  return cluster.queues.Refusal(*gang.queue, {quota, !gang.terms.preemptible});
}

}  // namespace muster
