#include <string>
#include <utility>

#include "objects/api.h"
#include "objects/autoscaling/keys.h"
#include "objects/core/constraints.h"
#include "objects/core/schemas.h"
#include "objects/fields.h"
#include "objects/gpus/vendors.h"

namespace muster {
namespace {

void FillNode(const Json& object, Node& node) {
  node.labels = ReadLabels(object["metadata"]["labels"]);
  node.created = ReadCreated(object);
  node.features = object["status"]["declaredFeatures"].Strings();
  const Json annotations = object["metadata"]["annotations"];
  node.guards = {.cluster_autoscaler = annotations[kScaleDownDisabledKey].Scalar() == "true",
                 .karpenter = annotations[kDoNotDisruptKey].Scalar() == "true",
                 .by_muster = static_cast<bool>(annotations[kKeptKey])};
  node.cordoned = object["spec"]["unschedulable"].Bool();
  node.allocatable = ReadResources(FirstOf(object["status"]["allocatable"], object["status"]["capacity"]));
  node.gpus = AdvertisedGpusOf(node);
  for (const Json& entry : object["spec"]["taints"].Items()) {
    Taint taint{.key = std::string(Required(entry, "key").String()),
                .value = std::string(ReadText(entry["value"])),
                .effect = ReadTaintEffect(Required(entry, "effect")).value_or(Taint::Effect::kNoSchedule)};
    if (taint.key == kHeldTaint) {
      node.has_held_taint = true;
    } else {
      node.taints.push_back(std::move(taint));
    }
  }
  if (const Json condition = FindCondition(object["status"], "GpuQuarantined")) {
    node.gpus_read_at = condition["status"].String() == "Unknown" ? Time{} : ReadTime(condition["lastHeartbeatTime"]);
  }
}

Node ReadNode(const Json& object) {
  Node node{.ref = ReadClusterRef("Node", object)};
  FillNode(object, node);
  return node;
}

}  // namespace

Api NodesApi() {
  return {.kinds = {Readable<ReadNode>(
              {.versions = {"v1"},
               .name = "Node",
               .plural = "nodes",
               .namespaced = false,
               .optional = false,
               .salvage = [](const Json& object, Object& blank) { FillNode(object, std::get<Node>(blank)); },
               .protobuf = NodeSchema()})}};
}

}  // namespace muster
