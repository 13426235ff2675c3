#include "engine/devices/gpu_classes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

namespace muster {

void GpuClasses::Set(ResourceClass added) {
  const std::string name = added.ref.name;
  classes_.insert_or_assign(name, std::move(added));
}

const ResourceClass* GpuClasses::NamedIn(const Demands& demands) const {
  for (const auto& [name, candidate] : classes_) {
    if (demands.requests.Find(candidate.resource_name)) return &candidate;
  }
  return nullptr;
}

std::shared_ptr<const Demands> GpuClasses::Foresee(std::shared_ptr<const Demands> demands) const {
  const ResourceClass* named = NamedIn(*demands);
  if (named == nullptr && (demands->direct_gpus.count == 0 || demands->direct_or_named())) return demands;
  Demands admitted = *demands;
  GpuRouteSet routes = {settings_.gpu_shares.route};
  if (named != nullptr) {
    routes = admitted.direct_gpus.count > 0 ? named->RoutesOfShare(settings_.gpu_shares.route) : named->routes;
    const int64_t count = admitted.requests.Get(named->resource_name);
    admitted.requests.Erase(named->resource_name);
    if (routes.Has(GpuRoute::kDevicePlugin) && !routes.Has(GpuRoute::kDirect))
      admitted.requests.Set(named->accelerator, count);
    admitted.direct_gpus.count = static_cast<int>(std::min<int64_t>(count, INT16_MAX));
    admitted.gpu_class = named->resource_name;
    admitted.gpu_selector = named->gpus;
    if (routes.several()) admitted.gpu_routes = routes;
    std::ranges::copy(named->node_labels.requirements, std::back_inserter(admitted.node_selector.requirements));
  }
  if (!routes.Has(GpuRoute::kDirect)) admitted.direct_gpus = {};
  admitted.gpu_variable = routes.Has(GpuRoute::kDirect) ? GpuVariable::kPresent : GpuVariable::kUnused;
  return std::make_shared<const Demands>(std::move(admitted));
}

std::string GpuClasses::Problem(const Demands& demands) const {
  const ResourceClass* named = NamedIn(demands);
  if (named == nullptr) return {};
  return fmt::format("it asks for {} of ResourceClass {} {}", named->resource_name, named->ref.name, kMissedWebhook);
}

}  // namespace muster
