#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"
#include "kube/client.h"
#include "model/object.h"
#include "objects/kinds.h"

namespace muster {

// What the engine has no use for.
struct PodExtras {
  std::vector<ObjectRef> controllers;  // Its Job, Deployment and the like.
  Duration grace_period{0};
  std::optional<Time> deletion;  // When the grace period of a terminating pod ends.
};

struct WorkloadExtras {
  Labels labels;
  std::string manifest;  // As JSON. Empty for a PodGroup, and for a workload that has ended or is being deleted.
};

// What the engine reads, listed once with the user's own credentials.
struct ClusterCopy {
  std::vector<Object> objects;
  std::map<std::string, PodExtras> extras;          // By UID.
  std::map<std::string, WorkloadExtras> workloads;  // With PodGroups. By key.
  std::vector<std::string> admission_manifests;     // The objects that shape a new pod, as JSON.
  std::vector<std::string> unread;                  // Each kind that could not be listed, and why.
  bool usable = true;                               // False without pods or nodes.

  // Says on stderr what is missing. Throws std::runtime_error unless it is usable.
  void RequireUsable() const;
  // Workloads and PodGroups. The results point into the copy.
  std::map<std::string, const Group*> GroupsByKey() const;
  Blueprints blueprints() const;
};

// With `ns`, only that namespace's pods, workloads and PodGroups. A kind that is forbidden is noted; throws
// std::runtime_error for other faults.
ClusterCopy CopyCluster(ApiClient& client, const std::string& ns = {});

// An engine that has rebuilt its books and holds from the copy, and whose decisions go nowhere.
Engine EngineOver(ClusterCopy copy, Settings settings);

}  // namespace muster
