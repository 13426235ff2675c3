#pragma once

#include <variant>

#include "model/claims.h"
#include "model/gpu.h"
#include "model/group.h"
#include "model/history.h"
#include "model/hyper_node.h"
#include "model/load.h"
#include "model/node.h"
#include "model/node_request.h"
#include "model/pod.h"
#include "model/queue.h"
#include "model/storage.h"
#include "model/usage.h"

namespace muster {

// Anything that the API server stores and the engine reads.
using Object = std::variant<Node, Pod, Group, Namespace, PriorityClass, DisruptionBudget, Queue, Reservation, GpuNode,
                            ResourceClass, HyperNode, VolumeClaim, Volume, StorageClass, AttachLimits, CsiDriver,
                            StorageCapacity, ResourceSlice, DeviceClass, DeviceTaintRule, ResourceClaim, ClaimTemplate,
                            LoadReading, History, UsageRecord, NodeRequestRecord, NodeRequestAnswer>;

const ObjectRef& RefOf(const Object& object);

}  // namespace muster
