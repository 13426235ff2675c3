#pragma once

#include <cstdint>

namespace muster {

// What keeps a pod off one node.
enum class Obstacle : uint8_t {
  kNone,

  // Whatever runs on the node.
  kGone,
  kOtherPool,
  kUnreadable,
  kCordoned,
  kTainted,
  kUnselected,
  kLacksFeature,
  kLacksTrait,
  kOtherGpus,
  kNoDirectRoute,
  kOtherRoute,
  kListsGpuResource,
  kImpossible,
  kBadGpu,

  // Capacity.
  kHeld,
  kLacksResource,
  kLacksResourceForMore,
  kLacksGpus,
  kOnlyDirectGpus,
  kOnlyClaimedGpus,
  kLacksSoundGpus,
  kLacksGpuMemory,
  kLacksGpuKind,

  // Claims. Of those that apply to a node, the last is the most precise and is the one reported.
  kNoMatchingDevice,
  kBindingConditions,
  kCompatibilityGroups,
  kCannotSkipNodeOperations,
  kDevicesInUse,
  kDevicesTainted,
  kDevicesUnfit,
  kPoolIncomplete,
  kNotNvlinked,
  kNoDeviceCombination,
  kTooManyDeviceSets,
  kSelectorFails,
  kDevicesOutOfReach,
  kClaimUnusable,

  // Constraints.
  kHostPortInUse,
  kVolumeInExclusiveUse,
  kVolumeOutOfReach,
  kVolumeInOtherZone,
  kVolumeProvisionedElsewhere,
  kNoVolume,
  kOutsideStorageTopology,
  kLacksStorage,
  kAttachLimit,
  kLacksSpreadLabel,
  kSkew,
  kAffinity,
  kAntiAffinity,
  kOthersAntiAffinity,
  kLentToMovableOnly,
  kNoTimeWindow,
  kOutsideTimeWindow,
  kOutlastsTimeWindow,
  kLentToPreemptibleOnly,
};

}  // namespace muster
