#pragma once

// The objects that keep a DRA device from other schedulers. All require: `withhold.device` is set.

#include <string>

#include "objects/writes/write.h"

namespace muster {

inline constexpr std::string_view kDeviceTaintRuleKind = "resource.k8s.io/DeviceTaintRule";

Write WithholdingTaintWrite(const Withhold& withhold, const std::string& api_version);

// For clusters without device taints: a claim is created, then given the device. No pod uses it and it has no
// finalizer, so the controller manager leaves it alone and deleting it frees the device.
struct WithholdingClaim {
  Write create;
  Write deallocate;
  Write allocate;
};
WithholdingClaim PlanWithholdingClaim(const Withhold& withhold, const std::string& ns, const std::string& api_version);

}  // namespace muster
