#pragma once

// Writes to ResourceClaims. Functions that read an object throw FieldError.

#include <cstdint>
#include <string>
#include <vector>

#include "model/grants.h"
#include "objects/writes/amendment.h"

namespace muster {

// Adds the finalizer that must be there before an allocation is, whatever else has changed. The answer is the claim.
Write ClaimFinalizerWrite(const ObjectRef& claim, const std::string& api_version);

// Gives the claim the grant's allocation unless it has those devices already, and reserves it for `pods`, or for their
// PodGroup if that owns it and they are too many. The need is kWait if it has neither devices nor the finalizer.
// `share_seed` must be fresh each time: share IDs are drawn from it.
Change ReserveClaim(const Json& claim, const ClaimGrant& grant, const std::vector<ObjectRef>& pods,
                    uint64_t share_seed);

// Takes the pod off the claim, and the devices too if that leaves nobody.
Change ReleaseClaim(const Json& claim, const std::string& pod_uid);

// How a grant of extended resources is written.
struct ExtendedClaim {
  Write create;                 // With its finalizer.
  AllocationResult allocation;  // The grant's, with the claim's names for its requests.
  Write tell_pod;               // The pod's status maps its containers to those requests.
};
ExtendedClaim PlanExtendedClaim(const ClaimGrant& grant, const Json& pod, const std::string& api_version);
// Whether the answer to `tell_pod` shows it. The API server drops the field silently where its feature gate is off.
bool NamesExtendedClaim(const Json& pod, const ObjectRef& claim);
bool IsExtendedClaimOf(const Json& claim, const std::string& pod_uid);
// In order, they remove such a claim.
std::vector<Write> ExtendedClaimRemoval(const ObjectRef& claim, const std::string& api_version);

}  // namespace muster
