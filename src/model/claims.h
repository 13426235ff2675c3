#pragma once

// Dynamic resource allocation: `resource.k8s.io`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "model/allocation.h"
#include "model/node.h"
#include "model/object_ref.h"
#include "model/time.h"

namespace muster {

inline constexpr std::string_view kResourceClaimKind = "resource.k8s.io/ResourceClaim";
inline constexpr size_t kMaxClaimReservations = 256;

struct DeviceAttribute {
  struct Version {
    std::string text;
    bool operator==(const Version&) const = default;
  };
  using Value = std::variant<int64_t, bool, std::string, Version>;

  std::string name;  // Always with its domain.
  Value value;
  std::vector<Value> list;  // Unless it is empty, it stands in place of `value`.

  std::span<const Value> values() const { return list.empty() ? std::span(&value, 1) : std::span(list); }
  bool operator==(const DeviceAttribute&) const = default;
};

struct DeviceCapacity {
  std::string name;  // As published: in the driver's domain unless it names another.
  Nanos total = 0;
  // How a request for a part of it is rounded.
  std::optional<Nanos> default_request;
  std::vector<Nanos> valid_values;  // Ascending.
  Nanos min = 0;
  std::optional<Nanos> max;
  Nanos step = 0;

  bool operator==(const DeviceCapacity&) const = default;
};

// The nodes that can use a device: the one named, else those selected, else all.
struct DeviceReach {
  std::string node_name;
  std::optional<NodeSelector> nodes;

  bool operator==(const DeviceReach&) const = default;
};

struct Device {
  enum class Kind : uint8_t {
    kOther,
    kGpu,       // A whole GPU, which counts as one of the resource kGpu.
    kOtherGpu,  // A partition of one, or one that goes by another resource name.
  };

  std::string name;
  Kind kind = Kind::kOther;
  std::vector<DeviceAttribute> attributes;
  std::vector<DeviceCapacity> capacity;
  NamedAmounts counters;             // What it draws from its pool, by `set/counter`.
  std::vector<Taint> taints;         // Only those that keep claims away.
  std::optional<DeviceReach> reach;  // Unset for that of its slice.
  bool shareable = false;            // `allowMultipleAllocations`.
  bool binds_to_node = false;
  // Muster cannot honour these, and so never chooses such a device.
  bool has_binding_conditions = false;
  bool has_compatibility_groups = false;

  // The items of the attribute of this full name if it is a list, else its one value. Empty if there is none.
  std::span<const DeviceAttribute::Value> Values(std::string_view full_name) const {
    for (const DeviceAttribute& attribute : attributes) {
      if (attribute.name == full_name) return attribute.values();
    }
    return {};
  }
  // Null unless it has exactly one value.
  const DeviceAttribute::Value* Attribute(std::string_view full_name) const {
    const std::span<const DeviceAttribute::Value> values = Values(full_name);
    return values.size() == 1 ? values.data() : nullptr;
  }
  bool operator==(const Device&) const = default;
};

struct ResourceSlice {
  ObjectRef ref;
  std::string driver;
  std::string pool;
  int64_t generation = 0;
  int64_t slices_in_pool = 1;  // 0 if a manifest does not say.
  DeviceReach reach;
  std::vector<Device> devices;
  NamedAmounts counters;                             // By `set/counter`.
  std::vector<std::string> skipped_node_operations;  // Calls that the kubelet need not make to the driver.

  bool operator==(const ResourceSlice&) const = default;
};

struct DeviceClass {
  ObjectRef ref;
  Time created;
  std::vector<std::string> selectors;  // CEL.
  std::vector<DeviceConfig> config;
  std::string extended_resource;
  std::string problem;
};

struct DeviceTaintRule {
  ObjectRef ref;
  std::optional<Taint> taint;  // Unset if the rule selects nothing, or its effect keeps nobody away.
  DeviceId devices;            // An empty field matches every device.
  std::string device_class;
  std::vector<std::string> selectors;
};

struct DeviceRequest {
  std::string name;  // `main`, or `main/sub`.
  std::string device_class;
  std::vector<std::string> selectors;
  bool all = false;
  int count = 1;
  bool admin_access = false;
  NamedAmounts capacity;
  std::vector<Toleration> tolerations;
  std::string tolerations_json;
  bool wants_gpus = false;  // Its class is known to be of whole GPUs, even while none is published.
  int gpu_milli = 0;  // The least part that it takes of each GPU that can be shared. A whole one is not shared at all.

  bool operator==(const DeviceRequest&) const = default;
};

struct DeviceConstraint {
  std::vector<std::string> requests;  // Empty for all.
  std::string attribute;
  bool distinct = false;  // Else all must match.

  bool operator==(const DeviceConstraint&) const = default;
};

struct ResourceClaim {
  ObjectRef ref;
  std::string controller_uid;
  std::string pod_group;  // The name of its controller, if that is one of Kubernetes' own PodGroups.
  bool terminating = false;
  // It has the finalizer that makes the controller manager free its devices after their last user.
  bool finalized = false;
  bool for_extended_resources = false;
  std::vector<std::vector<DeviceRequest>> requests;  // Each lists its alternatives, best first.
  std::vector<DeviceConstraint> constraints;
  std::vector<DeviceConfig> config;
  std::optional<AllocationResult> allocation;
  std::vector<std::string> reserved_for;  // UIDs.
  std::string problem;

  // Then the group's pods need no reservations of their own, and it keeps its devices until the group is deleted.
  bool reserved_for_its_group() const {
    return !pod_group.empty() &&
           std::find(reserved_for.begin(), reserved_for.end(), controller_uid) != reserved_for.end();
  }
};

// A ResourceClaimTemplate. It tells what a pod that does not exist yet will claim.
struct ClaimTemplate {
  ObjectRef ref;
  ResourceClaim claim;  // Only its spec.
  std::string problem;
};

}  // namespace muster
