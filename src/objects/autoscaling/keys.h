#pragma once

#include <string_view>

namespace muster {

// With the value `true`, each keeps its autoscaler from removing the node.
inline constexpr std::string_view kScaleDownDisabledKey = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
inline constexpr std::string_view kDoNotDisruptKey = "karpenter.sh/do-not-disrupt";
// Names whichever of those two Muster has added to the node.
inline constexpr std::string_view kKeptKey = "muster.dev/kept";

inline constexpr std::string_view kProvisioningRequestKind = "autoscaling.x-k8s.io/ProvisioningRequest";

}  // namespace muster
