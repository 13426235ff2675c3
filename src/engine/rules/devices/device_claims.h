#pragma once

#include <memory>

#include "engine/rules/rule.h"

namespace muster {

// Dynamic resource allocation: finds devices for a pod's ResourceClaims, and for its extended resources on nodes where
// a device class backs them. Asking about a node costs O(its devices) unless constraints force a search.
std::unique_ptr<Rule> MakeDeviceClaimsRule(const NodeTable& nodes);

}  // namespace muster
