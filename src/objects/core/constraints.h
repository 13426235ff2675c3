#pragma once

// Readers for the fields of a pod's spec that limit where it may run. They throw FieldError, and UnsupportedField for
// a constraint that Muster cannot check.

#include <optional>
#include <vector>

#include "formats/json.h"
#include "model/pod.h"

namespace muster {

// Unset for a missing or empty effect.
std::optional<Taint::Effect> ReadTaintEffect(const Json& effect);
Toleration ReadToleration(const Json& toleration);

// `nodeSelector`, node affinity and `tolerations`.
void ReadNodeConstraints(const Json& spec, Demands& demands);

// `owner` gives the namespace and labels that terms refer to.
std::vector<PodAffinityTerm> ReadPodAffinity(const Json& affinity, const Pod& owner);
std::vector<SpreadConstraint> ReadSpread(const Json& constraints, const Pod& owner);
std::vector<HostPort> ReadHostPorts(const Json& spec);
std::vector<ClaimUse> ReadVolumeClaims(const Json& volumes, const Pod& owner);
std::vector<ClaimUse> ReadDeviceClaims(const Json& spec, const Json& status);
// Fails for a disk named in the pod itself, whose conflicts and attach limits Muster does not check.
void RefuseInlineDisks(const Json& volumes);

}  // namespace muster
