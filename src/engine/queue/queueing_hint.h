#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/reason.h"
#include "engine/base/shape.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/events.h"
#include "engine/gangs/gang.h"
#include "engine/quota/queue_tree.h"
#include "model/time.h"

namespace muster {

// What could let a gang in. Any one of these wakes it.
struct QueueingHint {
  struct ForShape {
    ShapeRef shape;
    // Wake once the nodes have room for this many; 0 for any opening on a node that then has room for one.
    int64_t room = 0;
    // How many are missing even with all that the gang may displace or backfill taken away.
    int64_t deficit = 1;
  };

  std::vector<ForShape> shapes;
  std::bitset<kEvents> events;
  std::vector<const QueueNode*> queues;  // Any of these gives something back.
  Time at = kNever;

  void Add(Event event) { events.set(Index(event)); }
  void Add(const ForShape& watch);
  // Adds what could remove the reason for which the gang waits.
  void Add(Cluster& cluster, const Gang& gang, const Reason& reason);
};

}  // namespace muster
