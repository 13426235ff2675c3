// A RayJob or RayService runs on a RayCluster that KubeRay makes for it, with its labels and annotations. That cluster
// is the gang. A live scheduler watches RayJobs only in order to suspend them.

#include <string>
#include <string_view>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/workloads/derived.h"
#include "objects/workloads/lifecycle.h"

namespace muster {
namespace {

std::vector<std::string> DeriveRayCluster(const Json& object, std::string_view key) {
  const Json spec = Required(object, "spec");
  boost::json::object cluster = Editable(Required(spec, key));
  if (spec["suspend"].Bool()) cluster["suspend"] = true;
  const std::string name = ReadNamespacedRef("", object).name;
  return {DerivedWorkload(object, "ray.io/v1", "RayCluster", name, Editable(object["metadata"]), std::move(cluster))};
}

Group ReadRayJob(const Json& job) {
  Group group = StartGroup("ray.io/RayJob", job);
  // KubeRay fails any other RayJob that is suspended.
  if (job["spec"]["shutdownAfterJobFinishes"].Bool() && job["spec"]["clusterSelector"].Fields().empty())
    AllowSuspension(group);
  return group;
}

std::vector<std::string> DeriveFromRayJob(const Json& job, const Blueprints& /*blueprints*/) {
  if (!job["spec"]["clusterSelector"].Fields().empty()) return {};  // It runs on a cluster that exists.
  return DeriveRayCluster(job, "rayClusterSpec");
}

std::vector<std::string> DeriveFromRayService(const Json& service, const Blueprints& /*blueprints*/) {
  return DeriveRayCluster(service, "rayClusterConfig");
}

}  // namespace

Api RayApplicationsApi() {
  return {.kinds = {Readable<ReadRayJob>({.group = "ray.io",
                                          .versions = {"v1"},
                                          .name = "RayJob",
                                          .plural = "rayjobs",
                                          .derive = DeriveFromRayJob}),
                    {.group = "ray.io",
                     .versions = {"v1"},
                     .name = "RayService",
                     .plural = "rayservices",
                     .derive = DeriveFromRayService}}};
}

}  // namespace muster
