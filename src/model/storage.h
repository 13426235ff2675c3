#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/labels.h"
#include "model/object_ref.h"

namespace muster {

struct AccessModes {
  bool read_write_once = false;
  bool read_only_many = false;
  bool read_write_many = false;
  bool read_write_once_pod = false;

  bool operator==(const AccessModes&) const = default;
};

struct VolumeClaim {
  ObjectRef ref;
  std::string controller_uid;
  bool terminating = false;
  bool lost = false;
  std::string storage_class;
  std::string volume_name;
  bool bind_completed = false;  // The annotation `pv.kubernetes.io/bind-completed`.
  std::string selected_node;    // The annotation `volume.kubernetes.io/selected-node`.
  AccessModes access;
  bool block = false;
  int64_t size = 0;
  std::optional<LabelSelector> selector;
  std::string problem;
};

struct Volume {
  ObjectRef ref;
  Labels labels;
  bool terminating = false;
  bool available = false;  // Phase `Available`.
  std::string storage_class;
  ObjectRef claim;  // `spec.claimRef`.
  AccessModes access;
  bool block = false;
  int64_t size = 0;
  std::optional<NodeSelector> node_affinity;
  std::string csi_driver;  // For a migrated in-tree volume, the driver that now serves it.
  std::string handle;
  std::string problem;
};

struct StorageClass {
  ObjectRef ref;
  std::string provisioner;
  bool waits_for_consumer = false;
  std::optional<NodeSelector> allowed_topologies;
};

// A CSINode, named as its node.
struct AttachLimits {
  ObjectRef ref;
  std::vector<std::pair<std::string, int>> by_driver;  // Only drivers that have a limit.
};

struct CsiDriver {
  ObjectRef ref;
  bool reports_capacity = false;
};

// A CSIStorageCapacity.
struct StorageCapacity {
  ObjectRef ref;
  std::string storage_class;
  std::optional<LabelSelector> nodes;  // Unset matches no node.
  int64_t largest_volume = 0;
};

}  // namespace muster
