#pragma once

#include <array>
#include <string>
#include <string_view>

namespace muster {

// Of `resource.k8s.io`, best first. They came with Kubernetes 1.34, 1.33 and 1.32.
inline constexpr std::array<std::string_view, 3> kDraVersions = {"v1", "v1beta2", "v1beta1"};

// A ResourceClaim or ResourceClaimTemplate that is laid out as in v1, as the `group/version` given spells it.
// Requires: `manifest` is JSON, and has requests.
std::string InDraVersion(std::string_view manifest, std::string_view api_version);

}  // namespace muster
