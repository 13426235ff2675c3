#include <string>
#include <string_view>

#include "objects/api.h"
#include "objects/fields.h"

namespace muster {
namespace {

Queue ReadVolcanoQueue(const Json& object) {
  constexpr std::string_view kRoot = "root";
  Queue queue{.ref = ReadClusterRef("scheduling.volcano.sh/Queue", object), .created = ReadCreated(object)};
  // The root stands for the cluster. As one queue among others, its amounts would be withheld from its children.
  if (queue.ref.name == kRoot) return queue;

  const Json spec = object["spec"];
  if (spec["parent"].String() != kRoot) queue.parent = spec["parent"].String();
  queue.weight = ReadCount(spec["weight"], 1).value_or(1);
  queue.priority = ReadCount(spec["priority"]).value_or(0);
  queue.reclaimable = spec["reclaimable"].Bool(true);
  queue.reserved = ReadResources(spec["guarantee"]["resource"]);
  queue.guarantee = ReadResources(spec["deserved"]);
  queue.guarantee.Raise(queue.reserved);
  queue.limit = ReadResources(spec["capability"]);
  for (const std::string_view resource : {kCpu, kMemory}) {
    if (queue.limit.Get(resource) == 0) queue.limit.Erase(resource);
  }
  const std::string_view state = object["status"]["state"].String();
  queue.closed = !state.empty() && state != "Open";
  return queue;
}

}  // namespace

Api VolcanoQueuesApi() {
  return {.kinds = {Readable<ReadVolcanoQueue>({.group = "scheduling.volcano.sh",
                                                .versions = {"v1beta1"},
                                                .name = "Queue",
                                                .plural = "queues",
                                                .namespaced = false})}};
}

}  // namespace muster
