#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/json.h"
#include "model/gpu.h"
#include "model/settings.h"

namespace muster {

// What a new pod wants of GPUs, whichever way it spells it.
struct GpuOrder {
  GpuRouteSet routes;
  std::string accelerator{kGpu};
  GpuRequest gpus;
  std::string gpu_class;  // Its resource name; empty for none.
  GpuSelector selector;
  std::string selector_json;            // Empty to leave the pod's own.
  std::vector<std::string> resources;   // The names that it was asked for by, which no node advertises.
  std::vector<std::string> containers;  // Those that get the GPUs.

  bool whole() const { return gpus.milli == kWholeGpu; }
  // The pod is to ask for the accelerator's resource. A kubelet overlooks that on a node that does not list it, and
  // DRA can stand in for it, so it is the one spelling that every route serves.
  bool by_name() const { return routes.several() || routes.Has(GpuRoute::kDevicePlugin); }
};

// `classes` are by name. `group_share` counts for a pod that asks for no GPU itself. Nothing if the pod needs no
// rewriting. Throws FieldError for a request that cannot be met as it stands.
std::optional<GpuOrder> ReadGpuOrder(const Json& pod, const std::map<std::string, ResourceClass>& classes,
                                     const std::optional<GpuRequest>& group_share, const Settings& settings);

}  // namespace muster
