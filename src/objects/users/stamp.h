#pragma once

// Who submitted a pod or a workload: the rules by which the webhook writes `muster.dev/user`.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "model/object_ref.h"

namespace muster {

inline constexpr std::string_view kUserAnnotation = "muster.dev/user";

struct StampedKind {
  std::string_view group;
  std::string_view name;
  std::string_view plural;
};
// Pods, PodGroups and every kind of workload, the described ones included.
std::vector<StampedKind> StampedKinds();

// Those who submit for others, and so may name the user.
struct TrustedSubmitters {
  std::vector<std::string> users;
  std::vector<std::string> groups;
};

// What a stored object passes on to those that it owns.
struct OwnerStamp {
  std::string user;           // Empty if it has none, or is not there.
  std::string pod_scheduler;  // Empty unless it is a pod.
};
// Empty if the object is not the one with this UID. Any will do for an empty `uid`.
OwnerStamp ReadOwnerStamp(const Json& object, std::string_view uid);

struct StampRules {
  std::vector<std::string> scheduler_names;
  TrustedSubmitters trusted;
  // `owner` is of a stamped kind. May block, and may throw.
  std::function<OwnerStamp(std::string_view api_version, std::string_view plural, const ObjectRef& owner)> find_owner;
};

struct Stamping {
  std::string patch;  // A JSON Patch; empty if the object stays as it is.
  std::vector<std::string> warnings;
};

// For the `request` of an AdmissionReview that creates or updates an object of a stamped kind, or creates a Binding.
// `by_controller` says that the caller is one of the cluster's controllers, whose owner references are believed.
// It never touches a template, as that would start a rollout. Throws FieldError for what is to be refused.
Stamping StampUser(const Json& request, bool by_controller, const StampRules& rules);

}  // namespace muster
