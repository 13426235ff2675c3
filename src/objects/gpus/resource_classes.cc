#include <fmt/format.h>

#include <string>

#include "objects/api.h"
#include "objects/gpus/pod_gpus.h"

namespace muster {
namespace {

std::string ReadClassResourceName(const Json& value) {
  const std::string_view name = value.String();
  if (name.find('/') == std::string_view::npos || name == kGpu || IsShareResource(name)) {
    value.Fail(fmt::format("expected a new name with a domain, such as nvidia.com/gpu.tesla.k80, found \"{}\"", name));
  }
  return std::string(name);
}

ResourceClass ReadResourceClass(const Json& object) {
  using enum GpuRoute;
  const Json spec = Required(object, "spec");
  RefuseUnknownKeys(spec, {"resourceName", "route", "selector"});
  ResourceClass read{.ref = ReadClusterRef("muster.dev/ResourceClass", object),
                     .resource_name = ReadClassResourceName(Required(spec, "resourceName")),
                     .route = ReadChoice(spec["route"], kDevicePlugin,
                                         {{"devicePlugin", kDevicePlugin}, {"dra", kDra}, {"direct", kDirect}}),
                     .selector_json = spec["selector"] ? spec["selector"].Dump() : "{}"};
  read.gpus = ReadGpuSelector(spec["selector"], read.node_labels);
  return read;
}

void SalvageResourceClass(const Json& object, Object& blank) {
  std::get<ResourceClass>(blank).resource_name = ReadClassResourceName(object["spec"]["resourceName"]);
}

}  // namespace

Api ResourceClassesApi() {
  return {.kinds = {Readable<ReadResourceClass>({.group = "muster.dev",
                                                 .versions = {"v1"},
                                                 .name = "ResourceClass",
                                                 .plural = "resourceclasses",
                                                 .namespaced = false,
                                                 .salvage = SalvageResourceClass})}};
}

}  // namespace muster
