#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "engine/base/plugins.h"
#include "engine/base/work_meter.h"
#include "engine/constraints/constraints.h"
#include "engine/devices/gpu_classes.h"
#include "engine/gangs/cache.h"
#include "engine/gangs/calendar.h"
#include "engine/gangs/events.h"
#include "engine/gangs/eviction_limits.h"
#include "engine/gangs/migrations.h"
#include "engine/gangs/node_requests.h"
#include "engine/gangs/peers.h"
#include "engine/gangs/rejections.h"
#include "engine/ledger/ledger.h"
#include "engine/placement/placer.h"
#include "model/pod.h"
#include "model/settings.h"
#include "model/time.h"

namespace muster {

// The objects that only help to make sense of pods.
struct Definitions {
  GpuClasses gpu_classes;
  std::map<std::string, PriorityClass> priority_classes;
  std::map<std::string, std::string> namespace_queues;
};

// All that the engine knows of the world. Policies read it and try things in transactions; apply/ changes it.
struct Cluster {
  Cluster(Settings initial, std::shared_ptr<const Scorer> scorer)
      : settings(std::move(initial)), placer(ledger, constraints, settings, std::move(scorer)) {}

  Settings settings;
  Time now;
  bool resumed = false;  // The holds of the last leader have been worked out again.
  Events events;
  WorkMeter work;

  Ledger ledger{settings, work};
  Constraints constraints{ledger};
  Placer placer;
  Cache cache{ledger, placer.packing(), events, settings};
  Definitions definitions{GpuClasses(settings)};
  EvictionLimits eviction_limits;
  RunHistory history;
  Peers peers;
  Rejections rejections;
  std::map<uint64_t, Gang*> long_broken;  // Past their brokenGangTimeout, by serial.
  Migrations migrations{cache};
  Calendar calendar;
  NodeRequests node_requests;
};

}  // namespace muster
