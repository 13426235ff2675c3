#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/eviction/evictor.h"
#include "engine/gangs/roster.h"
#include "engine/gpus/gpu_classes.h"
#include "engine/holds/booking.h"
#include "engine/holds/holds.h"
#include "engine/placement/placer.h"
#include "engine/queues/queue_tree.h"
#include "engine/waiting/alarms.h"
#include "engine/waiting/waitlist.h"
#include "model/decision.h"

namespace muster {

// All that the engine knows. Each part keeps its own books; the policies that span them are functions over this.
struct Cluster {
  explicit Cluster(Settings initial) : settings(std::move(initial)) {}

  Settings settings;
  Time now;
  bool resumed = false;  // The holds of the last leader have been worked out again.
  std::vector<Decision> decisions;

  Ledger ledger;
  GpuClasses gpu_classes{settings};
  Packing packing{ledger, settings};
  Rankings rankings{ledger, settings, packing};
  Topology topology{ledger.nodes(), settings};
  Placer placer{ledger, rankings, packing, topology};
  QueueTree queues{ledger, settings};
  Roster roster{ledger, queues, packing, settings};
  Holds holds{ledger, queues};
  Evictor evictor{roster, holds, decisions};
  Waitlist waitlist{queues};
  Alarms alarms{waitlist, ledger, rankings, settings};

  std::map<std::string, Booking> bookings;  // By `namespace/name`.
  std::map<std::string, PriorityClass> priority_classes;
  std::map<std::string, std::string> namespace_queues;
  std::map<int32_t, int> bound_gangs_by_priority;
  std::map<std::pair<Time, uint64_t>, Gang*> timers;  // By Gang::timer and serial.
  int binds_in_flight = 0;
  std::set<std::string> binds_awaiting_volumes;  // By UID. They can take minutes, so they hold up no others.
  uint64_t changes = 0;                          // Counts lasting changes, unlike the ledger's version.
};

}  // namespace muster
