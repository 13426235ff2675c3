#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/explain/views.h"
#include "model/object_ref.h"
#include "model/time.h"
#include "model/wishes.h"

namespace muster {

struct Cluster;
class GpuReports;
struct JobFacts;
struct JobIdentity;
struct MapNode;
struct PodPlace;
struct TimelineRow;

// Looks into an engine without changing any decision. On the engine's thread only, and only between a Decide and the
// next fact, since until Decide the books are not in order.
class Inspector {
 public:
  Inspector(Cluster& cluster, const GpuReports& gpu_reports) : cluster_(cluster), gpu_reports_(gpu_reports) {}

  // The nodes that have GPUs, by name. O(pods + GPUs).
  std::vector<NodeView> Nodes() const;
  // Each before its children. With `ns`, only those with work from that namespace. O(gangs).
  std::vector<QueueView> Queues(const std::string& ns = {}) const;
  // The first `most` gangs with something left to place, by stage, priority and age. O(gangs).
  std::vector<GangView> Waiting(size_t most) const;
  // Every gang that waits, in that order, and then every one that has a node. O(pods), and bounded work for the rest:
  // far down a long line, estimates and remedies are left out.
  enum class Detail : uint8_t { kPlaces, kEstimates, kRemedies };  // Each includes those before it.
  std::vector<JobView> Jobs(Detail detail) const;
  // The queue that such work would be in.
  std::string QueueOf(const std::string& ns, const Wishes& wishes) const;
  // O(gangs + GPUs), with no allocation for either.
  ClusterTotals Totals() const;

  // The gang of a pod, or that a PodGroup defines. Nothing if it is unknown or another scheduler's. O(pods).
  std::optional<GangDetails> Describe(const ObjectRef& pod_or_group) const;
  // When a bound pod's declared run time is up. Unlike the rest, it may be asked at any time. O(1).
  std::optional<Time> DeclaredEnd(const ObjectRef& pod) const;

  // When it will end at the soonest, most likely, and at the latest: by what it declares, and by how long its like have
  // run. For a pod that waits, as if it started now. It too may be asked at any time.
  struct Ends {
    Time soonest;
    Time likely;
    Time latest;
  };
  std::optional<Ends> ExpectedEnds(const ObjectRef& pod) const;

  // As GangDetails::warnings. O(members).
  std::vector<std::string> Warnings(const ObjectRef& pod) const;

  // O(holds).
  double GpusKeptForReplacements() const;

  // For the dashboard, with the types of dashboard_views.h. Lists are in no particular order.

  // As Nodes, by physical GPU.
  std::vector<MapNode> Map() const;
  // With the times of repeating reservations for so long `ahead`. O(pods).
  std::vector<TimelineRow> Timeline(Duration ahead) const;
  // Of every gang, or of those whose own path, workload's or any pod's is wanted. O(pods).
  std::vector<JobFacts> Facts(const std::function<bool(const std::string& path)>& is_wanted = {}) const;
  // The job of anyone's pod, or of a PodGroup. O(1).
  std::optional<JobIdentity> Identify(const ObjectRef& pod_or_group) const;
  // Every pod of this pod's gang.
  std::vector<PodPlace> Places(const ObjectRef& pod) const;
  // The names under which queues count GPUs.
  std::vector<std::string> GpuResources() const;

 private:
  Cluster& cluster_;
  const GpuReports& gpu_reports_;
};

}  // namespace muster
