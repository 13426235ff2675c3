#include <limits>
#include <memory>
#include <string>

#include "objects/api.h"
#include "objects/config_section.h"
#include "objects/fields.h"

namespace muster {
namespace {

// A class may have any name, even that of a resource with units of its own.
Resources ReadClassLimits(const Json& mapping) {
  Resources limits = ReadResources(mapping);
  for (const auto& [name, gpus] : mapping.Fields()) {
    if (name.find('/') != std::string_view::npos) gpus.Fail("expected the name of a ResourceClass, not of a resource");
    limits.Set(name, ReadAmount(kGpu, gpus));
  }
  return limits;
}

Queue ReadQueueSpec(const Json& object, const Json& spec) {
  RefuseUnknownKeys(
      spec, {"parent", "weight", "priority", "guarantee", "reserved", "limit", "reclaimable", "closed", "namespaces",
             "maxRuntime", "defaultRuntime", "maxGracePeriod", "order", "perUser", "classLimits"});
  RefuseUnknownKeys(spec["perUser"], {"limit"});
  Queue queue{.ref = ReadClusterRef("muster.dev/Queue", object),
              .created = ReadCreated(object),
              .parent = std::string(spec["parent"].String()),
              .weight = ReadCount(spec["weight"], 1).value_or(1),
              .priority = ReadCount(spec["priority"], std::numeric_limits<int32_t>::min()).value_or(0),
              .guarantee = ReadResources(spec["guarantee"]),
              .reserved = ReadResources(spec["reserved"]),
              .limit = ReadResources(spec["limit"]),
              .per_user_limit = ReadResources(spec["perUser"]["limit"]),
              .class_limits = ReadClassLimits(spec["classLimits"]),
              .reclaimable = spec["reclaimable"].Bool(true),
              .closed = spec["closed"].Bool(),
              .namespaces = spec["namespaces"].Strings(),
              .max_grace_period = ReadDuration(spec["maxGracePeriod"]),
              .order = ReadQueueOrder(spec["order"])};
  if (spec["maxRuntime"]) queue.max_runtime = ReadPositiveDuration(spec["maxRuntime"]);
  if (spec["defaultRuntime"]) queue.default_runtime = ReadPositiveDuration(spec["defaultRuntime"]);
  if (queue.max_runtime && queue.default_runtime > queue.max_runtime)
    spec["defaultRuntime"].Fail("must be at most the maxRuntime of " + FormatDuration(*queue.max_runtime));
  queue.guarantee.Raise(queue.reserved);
  return queue;
}

std::shared_ptr<const Queue> ReadSpecInForce(const Json& object) {
  const Json spec = object["status"]["inForce"];
  return spec ? std::make_shared<const Queue>(ReadQueueSpec(object, spec)) : nullptr;
}

Queue ReadQueue(const Json& object) {
  Queue queue = ReadQueueSpec(object, object["spec"]);
  queue.in_force = ReadSpecInForce(object);
  return queue;
}

void SalvageQueue(const Json& object, Object& blank) { std::get<Queue>(blank).in_force = ReadSpecInForce(object); }

}  // namespace

Api QueuesApi() {
  return {.kinds = {Readable<ReadQueue>({.group = "muster.dev",
                                         .versions = {"v1"},
                                         .name = "Queue",
                                         .plural = "queues",
                                         .namespaced = false,
                                         .salvage = SalvageQueue})}};
}

}  // namespace muster
