#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "model/time.h"

namespace muster {

// How close together a gang's members must or should be. A level is a node label key or the name of a tier of
// HyperNodes; a tier number bounds the HyperNode that holds them all.
struct TopologyWish {
  std::string required_level;
  std::string preferred_level;
  std::optional<int> required_tier;
  std::optional<int> preferred_tier;

  bool empty() const { return *this == TopologyWish{}; }
  bool operator==(const TopologyWish&) const = default;
};

// What labels and annotations ask for. A pod, its PodGroup and its workload may each say some of it.
struct Wishes {
  std::string queue;
  // The name comes from a scheduler whose queues Muster does not read: without such a queue, use the default.
  bool queue_is_hint = false;
  TopologyWish topology;
  TopologyWish role_topology;  // Only on a pod. It binds the gang's pods of the same role that say the same.
  std::vector<std::string> needs;
  std::vector<std::string> prefers;
  std::optional<GpuRequest> gpu_share;  // Only on a group; a pod's own is in its demands.
  std::optional<Duration> max_runtime;
  std::optional<Time> last_checkpoint;
  std::optional<Duration> notice;  // How long before it is stopped it wants to be told.
  std::optional<bool> may_suspend;
  std::string user;

  // What `muster jobs` has asked for.
  bool held = false;
  std::optional<Time> bumped;   // The latest goes first.
  std::optional<Time> requeue;  // Pods that had started by then are stopped.
  std::optional<bool> preemptible;
  std::optional<bool> movable;
  bool revocable = false;  // By Volcano's keys, it may borrow a node for a time window.

  bool volcano_preemptable = false;

  // Takes from `other` whatever this leaves unsaid.
  void FillFrom(const Wishes& other);
  bool operator==(const Wishes&) const = default;
};

}  // namespace muster
