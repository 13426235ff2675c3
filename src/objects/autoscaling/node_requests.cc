#include <string>

#include "objects/api.h"
#include "objects/autoscaling/keys.h"
#include "objects/fields.h"

namespace muster {
namespace {

NodeRequestRecord ReadNodeRequestRecord(const Json& object) {
  return {.ref = ReadNamespacedRef("PodTemplate", object),
          .request = std::string(ReadText(object["metadata"]["labels"][kNodeRequestLabel])),
          .created = ReadCreated(object)};
}

NodeRequestAnswer ReadProvisioningRequest(const Json& object) {
  NodeRequestAnswer answer{.ref = ReadNamespacedRef(kProvisioningRequestKind, object)};
  const auto refusal = [&](const Json& condition) {
    answer.state = NodeRequestAnswer::State::kRefused;
    answer.message = (condition["message"].String().empty() ? condition["reason"] : condition["message"]).String();
    return answer;
  };
  for (const char* type : {"Failed", "CapacityRevoked"}) {
    if (const Json condition = FindCondition(object["status"], type); condition["status"].String() == "True")
      return refusal(condition);
  }
  const Json provisioned = FindCondition(object["status"], "Provisioned");
  if (provisioned["status"].String() == "True") answer.state = NodeRequestAnswer::State::kGranted;
  // Cluster Autoscaler would go on trying for a week, with the request's share of the queue spoken for.
  return provisioned["reason"].String() == "CapacityIsNotFound" ? refusal(provisioned) : answer;
}

}  // namespace

Api NodeRequestsApi() {
  return {
      .kinds = {Readable<ReadNodeRequestRecord>({.versions = {"v1"}, .name = "PodTemplate", .plural = "podtemplates"}),
                Readable<ReadProvisioningRequest>({.group = "autoscaling.x-k8s.io",
                                                   .versions = {"v1", "v1beta1"},
                                                   .name = "ProvisioningRequest",
                                                   .plural = "provisioningrequests"})}};
}

}  // namespace muster
