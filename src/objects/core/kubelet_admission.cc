#include "objects/core/kubelet_admission.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace muster {

std::vector<std::string> NodeFeaturesNeededBy(const Json& pod_spec) {
  bool restarts_all = false;
  bool has_mount_options = false;
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : pod_spec[list].Items()) {
      for (const Json& rule : container["restartPolicyRules"].Items())
        restarts_all |= rule["action"].String() == "RestartAllContainers";
      for (const Json& mount : container["volumeMounts"].Items())
        has_mount_options |= !mount["bindMountOptions"].Items().empty();
    }
  }
  std::vector<std::string> features;
  if (restarts_all) features.emplace_back("RestartAllContainersOnContainerExits");
  if (const Json host_users = pod_spec["hostUsers"]; host_users && !host_users.Bool() && pod_spec["hostNetwork"].Bool())
    features.emplace_back("UserNamespacesHostNetworkSupport");
  if (has_mount_options) features.emplace_back("VolumeBindMountOptions");
  return features;
}

bool WasRejectedByKubelet(const Json& pod_status) {
  constexpr auto kReasons = std::to_array<std::string_view>(
      {"AppArmor", "InitContainerRestartPolicyForbidden", "InvalidNodeInfo", "NodeAffinity", "NodeName", "NodePorts",
       "PodFeatureUnsupported", "PodLevelResourcesNotSupported", "PodOSNotSupported",
       "PodOSSelectorNodeLabelDoesNotMatch", "SMTAlignmentError", "SupplementalGroupsPolicyNotSupported",
       "SysctlForbidden", "TaintToleration", "TopologyAffinityError", "UnexpectedAdmissionError",
       "UnexpectedPredicateFailureType", "UnknownReason", "VolumeAttachmentLimitExceeded"});
  const std::string_view reason = pod_status["reason"].String();
  // The message covers later reasons, and those such as `Evicted` that are also given to pods which did run.
  return reason.starts_with("OutOf") || std::ranges::count(kReasons, reason) > 0 ||
         pod_status["message"].String().starts_with("Pod was rejected");
}

}  // namespace muster
