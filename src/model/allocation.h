#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/labels.h"
#include "model/resources.h"

namespace muster {

// Exact amounts by the name of a capacity or counter.
using NamedAmounts = std::vector<std::pair<std::string, Nanos>>;

struct DeviceId {
  std::string driver;
  std::string pool;
  std::string name;

  std::string Key() const { return driver + '/' + pool + '/' + name; }
  bool operator==(const DeviceId&) const = default;
};

struct AllocatedDevice {
  std::string request;  // `main`, or `main/sub` for one of several alternatives.
  DeviceId id;
  bool admin_access = false;  // It does not occupy the device.
  bool shared = false;        // It occupies only `consumed`.
  NamedAmounts consumed;
  std::string tolerations;                           // The request's, as JSON; empty for none.
  std::vector<std::string> skipped_node_operations;  // Its slice's.

  bool operator==(const AllocatedDevice&) const = default;
};

// Settings that Muster passes to a driver unread.
struct DeviceConfig {
  bool from_class = false;
  std::vector<std::string> requests;  // Empty for all.
  std::string opaque;                 // JSON.

  bool operator==(const DeviceConfig&) const = default;
};

// A ResourceClaim's `status.allocation`.
struct AllocationResult {
  std::vector<AllocatedDevice> devices;
  std::vector<DeviceConfig> config;
  std::optional<NodeSelector> nodes;  // Unset for every node.

  bool operator==(const AllocationResult&) const = default;
};

}  // namespace muster
