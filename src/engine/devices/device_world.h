#pragma once

#include <deque>
#include <string>

#include "engine/base/catalog.h"
#include "engine/base/ids.h"
#include "engine/base/work_meter.h"
#include "engine/devices/claim_book.h"
#include "engine/devices/fitness.h"
#include "engine/devices/inventory.h"
#include "engine/devices/search.h"
#include "engine/devices/selections.h"
#include "engine/nodes/node_table.h"
#include "model/claims.h"
#include "model/demands.h"
#include "model/pod.h"

namespace muster {

inline bool IsOfPodsGroup(const ResourceClaim& claim, const ClaimUse& use) {
  return !use.pod_group.empty() && claim.pod_group == use.pod_group;
}

// All that is known of DRA devices and claims.
struct DeviceWorld {
  DeviceWorld(const NodeTable& node_table, WorkMeter& meter) : nodes(node_table), work(meter) {}

  // Adds a want for each request of the claim. Returns what makes the claim impossible anywhere, or nothing.
  std::string AddWants(const ResourceClaim& claim, bool per_pod, std::deque<DeviceWant>& wants);
  // The claim, or the one that its template will make. Null if unknown.
  const ResourceClaim* SpecOf(const Pod& pod, const ClaimUse& use) const;
  DeviceSearch::Links LinksOn(NodeId node, const Demands& demands) const;

  const NodeTable& nodes;
  WorkMeter& work;
  Catalog<DeviceClass> classes;
  Catalog<ClaimTemplate> templates;
  DeviceInventory inventory{nodes, work};
  Selections selections{inventory, work};
  ClaimBook claims{inventory};
  DeviceFitness fitness;
  DeviceSearch search{inventory, fitness, selections, work};
};

}  // namespace muster
