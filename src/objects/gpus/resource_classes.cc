#include <fmt/format.h>

#include <string>

#include "model/accelerators.h"
#include "objects/api.h"
#include "objects/gpus/pod_gpus.h"

namespace muster {
namespace {

std::string ReadClassResourceName(const Json& value) {
  const std::string_view name = value.String();
  if (name.find('/') == std::string_view::npos || Accelerators().Find(name) || IsShareResource(name)) {
    value.Fail(fmt::format("expected a new name with a domain, such as nvidia.com/gpu.tesla.k80, found \"{}\"", name));
  }
  return std::string(name);
}

// The API server fills in `route`, so its default says nothing beside `routes`.
GpuRouteSet ReadClassRoutes(const Json& spec) {
  const GpuRoute one = ReadGpuRoute(spec["route"].String("devicePlugin"), spec["route"]);
  if (!spec["routes"]) return {one};
  if (spec["routes"].Items().empty()) spec["routes"].Fail("list at least one route");
  GpuRouteSet routes;
  for (const Json& route : spec["routes"].Items()) routes.Add(ReadGpuRoute(route.String(), route));
  if (one != GpuRoute::kDevicePlugin && !routes.Has(one)) spec["route"].Fail("is not one of routes; remove it");
  return routes;
}

// The vendor that its models give away, or else its name.
std::string GuessAccelerator(const ResourceClass& read) {
  const Accelerators known;
  for (const std::string& model : read.gpus.models) {
    if (const Accelerator* named = known.NamedIn(model)) return named->resource;
  }
  const Accelerator* named = known.NamedIn(read.resource_name);
  return named ? named->resource : std::string(kGpu);
}

ResourceClass ReadResourceClass(const Json& object) {
  const Json spec = Required(object, "spec");
  RefuseUnknownKeys(spec, {"resourceName", "accelerator", "route", "routes", "selector"});
  ResourceClass read{.ref = ReadClusterRef("muster.dev/ResourceClass", object),
                     .resource_name = ReadClassResourceName(Required(spec, "resourceName")),
                     .routes = ReadClassRoutes(spec),
                     .selector_json = spec["selector"] ? spec["selector"].Dump() : "{}"};
  read.gpus = ReadGpuSelector(spec["selector"], read.node_labels);
  read.accelerator = spec["accelerator"] ? std::string(spec["accelerator"].String()) : GuessAccelerator(read);
  if (read.accelerator == read.resource_name) spec["resourceName"].Fail("a class needs a name of its own");
  if (read.accelerator != kGpu && !read.routes.Is(GpuRoute::kDevicePlugin)) {
    FirstOf(spec["routes"], spec["route"])
        .Fail(fmt::format("a class of {} can only take the route devicePlugin", read.accelerator));
  }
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
