#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/object_ref.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

// The NoSchedule taint that shows holds to other schedulers.
inline constexpr std::string_view kHeldTaint = "muster.dev/held";

enum class Autoscaler : uint8_t { kNone, kClusterAutoscaler, kKarpenter };

// A label that keeps Karpenter from counting on room which Muster cannot give to the gangs that wait for nodes.
inline constexpr std::string_view kNoRoomLabel = "muster.dev/no-room";

// The annotations that keep an autoscaler from removing a node.
struct ScaleDownGuards {
  bool cluster_autoscaler = false;
  bool karpenter = false;
  bool by_muster = false;  // Muster added one of them, and so may take it away.

  bool Against(Autoscaler which) const { return which == Autoscaler::kKarpenter ? karpenter : cluster_autoscaler; }
  bool operator==(const ScaleDownGuards&) const = default;
};

struct Taint {
  enum class Effect : uint8_t { kNoSchedule, kPreferNoSchedule, kNoExecute };
  std::string key;
  std::string value;
  Effect effect = Effect::kNoSchedule;

  bool operator==(const Taint&) const = default;
};

struct Toleration {
  std::string key;  // Empty matches every key.
  bool any_value = false;
  std::string value;
  std::optional<Taint::Effect> effect;  // Unset matches every effect.

  bool Tolerates(const Taint& taint) const {
    return (!effect || *effect == taint.effect) && (key.empty() || key == taint.key) &&
           (any_value || value == taint.value);
  }
  bool operator==(const Toleration&) const = default;
};

// What a node's labels and resources say of the GPUs behind its device plugin.
struct AdvertisedGpus {
  bool any = false;  // Of any vendor.
  // On a mixed node these three describe one model, and count only the GPUs of that one.
  std::string model;
  int64_t count = 0;
  int64_t memory = 0;
  bool in_parts = false;          // What it advertises as kGpu are partitions of GPUs, or turns on shared ones.
  bool some_partitioned = false;  // Some GPUs are advertised as partitions, under other resource names.

  bool operator==(const AdvertisedGpus&) const = default;
};

struct Node {
  ObjectRef ref;
  Time created;
  Labels labels;
  Resources allocatable;
  std::vector<std::string> features;  // Those that its kubelet declares.
  std::vector<Taint> taints;          // Without kHeldTaint.
  AdvertisedGpus gpus;
  bool cordoned = false;
  bool has_held_taint = false;
  ScaleDownGuards guards;
  // When its agent last vouched for its GpuNode: the epoch if it cannot read the GPUs, unset if it never said.
  std::optional<Time> gpus_read_at;
  std::string problem;  // Why the object could not be read. Such a node takes no pods.

  bool operator==(const Node&) const = default;
};

struct Namespace {
  ObjectRef ref;
  Labels labels;
  std::string default_queue;
};

}  // namespace muster
