#pragma once

#include <string>

#include "model/decision.h"
#include "model/time.h"

namespace muster {

// One request that changes the cluster.
struct Write {
  std::string method = "POST";
  std::string path;
  std::string content_type = "application/json";
  std::string body;
};

// Where an object is read and patched. `api_version` is the one that the cluster serves. Requires: a known kind.
std::string ObjectPath(const ObjectRef& object, const std::string& api_version);

// Both apply only to the pod with that UID.
Write BindingWrite(const Bind& bind);
// A dry run only asks whether the pod's disruption budget would allow it.
Write EvictionWrite(const Evict& evict, bool dry_run = false);

struct EventOrigin {
  std::string component;
  std::string instance;
  Time time;
  std::string api_version;  // Of the object that it is about.
  uint64_t serial = 0;      // Part of the event's name, so that sending it again cannot record it twice.
};

Write EventWrite(const Notice& notice, const EventOrigin& origin);

// The events that go with other decisions.
Notice ScheduledNotice(const Bind& bind);
Notice EvictedNotice(const Evict& evict);
Notice WaitingNotice(const ReportWaiting& report);

}  // namespace muster
