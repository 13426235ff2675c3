// A RayJob or RayService runs on a RayCluster that KubeRay makes for it, with its labels and annotations. That cluster
// is the gang, so a live scheduler has no need to watch these.

#include <string>
#include <string_view>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/workloads/derived.h"

namespace muster {
namespace {

std::vector<std::string> DeriveRayCluster(const Json& object, std::string_view key) {
  const Json spec = Required(object, "spec");
  boost::json::object cluster = Editable(Required(spec, key));
  if (spec["suspend"].Bool()) cluster["suspend"] = true;
  const std::string name = ReadNamespacedRef("", object).name;
  return {DerivedWorkload(object, "ray.io/v1", "RayCluster", name, Editable(object["metadata"]), std::move(cluster))};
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
  return {
      .kinds = {
          {.group = "ray.io", .versions = {"v1"}, .name = "RayJob", .plural = "rayjobs", .derive = DeriveFromRayJob},
          {.group = "ray.io",
           .versions = {"v1"},
           .name = "RayService",
           .plural = "rayservices",
           .derive = DeriveFromRayService}}};
}

}  // namespace muster
